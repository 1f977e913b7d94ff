#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <vector>

#include "runtime/streams/streams.hpp"

namespace knap::runtime {

/// Keeps freed blocks for the next allocation of about their size, since a driver's own allocation
/// is slow and its release waits for the device. A block remembers who may still be using it. With
/// the spare blocks, the pool holds at most twice what the program has used at once, or 32 MiB more
/// than it uses if that is larger.
class Pool {
 public:
  struct Block {
    Address address = 0;
    PendingWork pending = {};
  };

  Pool(Driver& driver, Streams& streams);

  /// At address 0 if there is no room even with the spare blocks given back. It prefers a block
  /// that this stream need not wait for.
  Block allocate(int64_t bytes, StreamSet stream);
  void release(Block block, int64_t bytes) noexcept;
  int64_t used_bytes() const;
  int64_t spare_bytes() const;
  /// The most that has been in use since this was last asked.
  int64_t take_peak();

 private:
  struct Spare {
    Block block;
    /// When it was freed, as a count of releases.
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
  /// By size, and the oldest first.
  std::map<int64_t, std::deque<Spare>> spare_;
  uint64_t releases_ = 0;
  int64_t max_used_bytes_ = 0;
  int64_t spare_bytes_ = 0;
  int64_t used_bytes_ = 0;
  int64_t peak_bytes_ = 0;
};

}  // namespace knap::runtime
