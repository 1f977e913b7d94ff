#include "runtime/device_state.hpp"

#include <cstdlib>

namespace knap::detail {
namespace {

std::mutex& watched_mutex() {
  static auto* const mutex = new std::mutex;
  return *mutex;
}

std::vector<DeviceState*>& watched_devices() {
  static auto* const devices = new std::vector<DeviceState*>;
  return *devices;
}

void wait_for_watched_devices() {
  const std::lock_guard lock(watched_mutex());
  for (DeviceState* device : watched_devices()) {
    try {
      device->wait(Here::current());
    } catch (const std::exception& error) {
      std::fprintf(stderr, "knap: at exit: %s\n", error.what());
    }
  }
}

}  // namespace

void DeviceState::wait(Here here) {
  at(here, [&](runtime::Driver&) {
    const std::optional<Error> fault = log.drain();
    driver->synchronize();
    if (fault) throw Error(*fault);
  });
}

void DeviceState::wait_at_exit() {
  if (waits_at_exit_.exchange(true)) return;
  const std::lock_guard lock(watched_mutex());
  watched_devices().push_back(this);
  std::atexit(wait_for_watched_devices);  // so it runs before this device's own API shuts down
}

}  // namespace knap::detail
