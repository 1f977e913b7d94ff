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

/// Exit handlers run newest first, so each call takes the device that it was registered for.
void wait_for_newest_device() {
  const std::lock_guard lock(watched_mutex());
  try {
    watched_devices().back()->wait(runtime::all_streams, Here::current());
  } catch (const std::exception& error) {
    std::fprintf(stderr, "knap: at exit: %s\n", error.what());
  }
  watched_devices().pop_back();
}

}  // namespace

DeviceState& DeviceState::make(std::string name, std::unique_ptr<runtime::Driver> opened) {
  static auto* const mutex = new std::mutex;
  static auto* const all = new std::list<DeviceState>;
  const std::lock_guard lock(*mutex);
  return all->emplace_back(std::move(name), std::move(opened));
}

StreamState& DeviceState::own_stream(StreamState* stream, Here here) const {
  if (stream == nullptr) return streams.main();
  if (&stream->device != this)
    ir::fail(here, "a stream of {} is given work or memory of {}", stream->device.name, name);
  return *stream;
}

std::shared_ptr<StreamState> DeviceState::take_stream(void* borrowed, Here here) {
  auto taken = at(here, [&](runtime::Driver&) { return streams.take(borrowed); });
  if (taken == nullptr)
    ir::fail(here, "{} already has {} streams; drop one, or share them", name,
             runtime::Streams::most);
  return taken;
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
  std::atexit(wait_for_newest_device);  // so it runs before this device's own API shuts down
}

}  // namespace knap::detail
