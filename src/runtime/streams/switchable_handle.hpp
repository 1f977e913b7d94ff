#pragma once

#include <mutex>
#include <shared_mutex>
#include <utility>

namespace knap::runtime {

/// A queue's own native handle, or a caller's in its place. The caller may destroy its handle as
/// soon as that has been replaced, so threads use the handle under a lock and keep no copy.
template <class Handle>
class SwitchableHandle {
 public:
  explicit SwitchableHandle(Handle own) : own_(own), current_(own) {}

  template <class Work>
  decltype(auto) use(const Work& work) const {
    const std::shared_lock lock(mutex_);
    return work(current_);
  }

  /// Null selects the queue's own handle. `order(before, after)` makes the new native queue wait
  /// for the old one's work.
  template <class Order>
  void switch_to(Handle next, const Order& order) {
    const std::unique_lock lock(mutex_);
    const Handle before = std::exchange(current_, next == nullptr ? own_ : next);
    if (before != current_) order(before, current_);
  }

 private:
  const Handle own_;
  Handle current_;
  mutable std::shared_mutex mutex_;
};

}  // namespace knap::runtime
