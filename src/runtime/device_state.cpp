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
      device->wait(runtime::all_streams, Here::current());
    } catch (const std::exception& error) {
      std::fprintf(stderr, "knap: at exit: %s\n", error.what());
    }
  }
}

}  // namespace

StreamState& DeviceState::own_stream(StreamState* stream, Here here) const {
  if (stream == nullptr) return streams.main();
  if (&stream->device != this)
    ir::fail(here, "a stream of {} is given work or memory of {}", stream->device.name, name);
  return *stream;
}

void DeviceState::wait(runtime::StreamSet chosen, Here here) {
  std::exception_ptr first_fault;
  streams.each(chosen, [&](StreamState& stream) {
    try {
      stream.wait(here);
    } catch (const Error&) {
      if (!first_fault) first_fault = std::current_exception();
    }
  });
  if (first_fault) std::rethrow_exception(first_fault);
}

void DeviceState::wait_at_exit() {
  if (waits_at_exit_.exchange(true)) return;
  const std::lock_guard lock(watched_mutex());
  watched_devices().push_back(this);
  std::atexit(wait_for_watched_devices);  // so it runs before this device's own API shuts down
}

}  // namespace knap::detail
