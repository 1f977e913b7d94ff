#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "runtime/streams.hpp"

namespace knap::runtime {

/// Keeps freed blocks for the next allocation of about their size, since a driver's own allocation
/// is slow and its release waits for the device. A block remembers who may still be using it.
class Pool {
 public:
  struct Block {
    Address address = 0;
    Backlog backlog = {};
  };

  Pool(Driver& driver, Streams& streams) : driver_(driver), streams_(streams) {}

  /// At address 0 if there is no room even with the spare blocks given back. It prefers a block
  /// that this stream need not wait for.
  Block allocate(int64_t bytes, StreamSet stream);
  void release(Block block, int64_t bytes) noexcept;
  int64_t used_bytes() const;
  int64_t spare_bytes() const;
  /// The most that has been in use since this was last asked.
  int64_t take_peak();

 private:
  Block take_spare(int64_t size, StreamSet stream);
  void give_back_until(int64_t spare_bytes) noexcept;

  Driver& driver_;
  Streams& streams_;
  mutable std::mutex mutex_;
  std::map<int64_t, std::vector<Block>> spare_;
  int64_t spare_bytes_ = 0;
  int64_t used_bytes_ = 0;
  int64_t peak_bytes_ = 0;
};

}  // namespace knap::runtime
