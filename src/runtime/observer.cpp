#include "runtime/observer.hpp"

#include "runtime/devices/device_state.hpp"

namespace knap::runtime {
namespace {

thread_local Observer* observer_of_thread = nullptr;

bool is_gone(const std::weak_ptr<Watcher>& watcher) { return watcher.expired(); }

}  // namespace

Observer* current_observer() { return observer_of_thread; }

ObserverScope::ObserverScope(Observer* observer)
    : outer_(std::exchange(observer_of_thread, observer)) {}

ObserverScope::~ObserverScope() { observer_of_thread = outer_; }

void watch(detail::Allocation& memory, const std::shared_ptr<Watcher>& watcher) {
  const std::lock_guard lock(memory.watchers_mutex);
  std::erase_if(memory.watchers, is_gone);
  memory.watchers.emplace_back(watcher);
  memory.is_watched = true;
}

void tell_watchers(detail::Allocation& memory, detail::StreamState& stream, bool is_written) {
  std::unique_lock lock(memory.watchers_mutex);
  std::erase_if(memory.watchers, is_gone);
  memory.is_watched = !memory.watchers.empty();
  const std::vector<std::weak_ptr<Watcher>> all = memory.watchers;
  lock.unlock();
  for (const std::weak_ptr<Watcher>& each : all) {
    if (const std::shared_ptr<Watcher> watcher = each.lock()) (*watcher)(stream, is_written);
  }
}

}  // namespace knap::runtime
