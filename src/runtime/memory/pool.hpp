#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <vector>

#include "runtime/streams/streams.hpp"

namespace knap::runtime {

/// A caching allocator. It keeps freed blocks for later allocations of about their size, because a
/// driver's allocation is slow and its release waits for the device. A block remembers which
/// streams may still be using it. With the spare blocks, the pool holds at most twice the program's
/// peak use, or 32 MiB more than its current use if that is larger.
class Pool {
 public:
  struct Block {
    Address address = 0;
    PendingWork pending = {};
  };

  Pool(Driver& driver, Streams& streams);

  /// Prefers a block that `stream` need not wait for. The address is 0 if the device is out of
  /// memory even after the spare blocks have been released.
  Block allocate(int64_t bytes, StreamSet stream);
  void release(Block block, int64_t bytes) noexcept;
  int64_t used_bytes() const;
  int64_t spare_bytes() const;
  /// The peak use in bytes since the previous call.
  int64_t take_peak();

 private:
  struct Spare {
    Block block;
    /// When the block was freed, as a count of releases.
    uint64_t freed_at;
  };

  int64_t max_spare_bytes(int64_t used) const;
  Block take_spare(int64_t size, StreamSet stream);
  void give_back_until(int64_t spare_bytes) noexcept;

  Driver& driver_;
  Streams& streams_;
  mutable std::mutex mutex_;
  /// The device's memory, or the container's if that is less.
  const int64_t budget_bytes_;
  /// The spare blocks by size, oldest first.
  std::map<int64_t, std::deque<Spare>> spare_;
  uint64_t releases_ = 0;
  int64_t max_used_bytes_ = 0;
  int64_t spare_bytes_ = 0;
  int64_t used_bytes_ = 0;
  int64_t peak_bytes_ = 0;
};

}  // namespace knap::runtime
