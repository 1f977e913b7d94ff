// Asynchronous copies and products, as the check device models them. Each moves its data when it
// starts, and then counts as going on until the latest moment that the kernel's waits allow.
#pragma once

#include <deque>
#include <map>

#include "ir/ir.hpp"

namespace knap::check {

class Transfers {
 public:
  /// Bytes of a shared array that one operation is reading or writing.
  struct Claim {
    ir::Value operation;
    ir::Value array;
    int64_t begin;
    int64_t end;
    bool writes;
  };
  using Batch = std::vector<Claim>;

  /// The state of an mbarrier.
  struct Arrival {
    int parity = 0;
    std::optional<int64_t> missing_bytes = {};
    Batch claims = {};
  };

  /// An operation in flight that an access to these bytes must wait for, if there is one.
  ir::Value obstacle(ir::Value array, int64_t begin, int64_t end, bool writes) const;
  void begin(const Claim& claim, Batch& batch);
  void end(Batch& batch);
  /// An operation that is still in flight, if there is one.
  ir::Value any() const;

  Batch& open_batch(ir::TileQueue queue, uint16_t item) { return queues_[{queue, item}].open; }
  /// Returns the batch's number.
  uint32_t commit(ir::TileQueue queue, uint16_t item);
  /// Ends all but the latest `pending` of an item's batches, and returns their claims.
  Batch wait(ir::TileQueue queue, uint16_t item, size_t pending);
  bool has_ended(ir::TileQueue queue, uint16_t item, uint32_t batch) {
    return batch < queues_[{queue, item}].ended;
  }

  std::map<const std::byte*, Arrival> arrivals;

 private:
  struct Chunk {
    ir::Value writer = ir::no_value;
    ir::Value reader = ir::no_value;
    int readers = 0;
  };
  struct Queue {
    Batch open;
    std::deque<Batch> committed;
    uint32_t ended = 0;
  };

  std::map<ir::Value, std::vector<Chunk>> chunks_;
  std::map<std::pair<ir::TileQueue, uint16_t>, Queue> queues_;
};

}  // namespace knap::check
