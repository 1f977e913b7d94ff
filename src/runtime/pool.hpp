#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "runtime/driver.hpp"

namespace knap::runtime {

/// Keeps freed blocks for the next allocation of about their size, since a driver's own allocation
/// is slow and its release waits for the device. Work runs in order, so reuse needs no wait.
class Pool {
 public:
  explicit Pool(Driver& driver) : driver_(driver) {}

  /// 0 if there is no room even with the spare blocks given back.
  Address allocate(int64_t bytes);
  void release(Address address, int64_t bytes) noexcept;
  int64_t used_bytes() const;
  /// The most that has been in use since this was last asked.
  int64_t take_peak();

 private:
  void give_back_until(int64_t spare_bytes) noexcept;

  Driver& driver_;
  mutable std::mutex mutex_;
  std::map<int64_t, std::vector<Address>> spare_;
  int64_t spare_bytes_ = 0;
  int64_t used_bytes_ = 0;
  int64_t peak_bytes_ = 0;
};

}  // namespace knap::runtime
