#include "runtime/devices/device_state.hpp"

#include <cstdlib>

#include "platform/process.hpp"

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
    if (watched_devices().back()->is_usable())
      watched_devices().back()->wait(runtime::all_streams, SourceLocation::current());
  } catch (const std::exception& error) {
    ir::warn("knap: at exit: {}\n", error.what());
    platform::fail_at_exit();
  }
  watched_devices().pop_back();
}

/// Waits for all devices before any exit handler runs. A driver may compile a kernel on its own
/// thread at launch, and its compiler then registers exit handlers that run before knap's.
/// Thread-local objects are destroyed before any of those handlers run.
struct FinishAtExit {
  FinishAtExit() = default;
  FinishAtExit(const FinishAtExit&) = delete;
  FinishAtExit& operator=(const FinishAtExit&) = delete;
  ~FinishAtExit() {
    const std::lock_guard lock(watched_mutex());
    for (DeviceState* each : watched_devices()) {
      if (each->is_usable()) each->streams.wait_for(each->streams.pending_on(runtime::all_streams));
    }
  }
};

// Static initialisation happens on the thread that returns from `main`.
[[maybe_unused]] const bool finishes_at_exit = [] {
  thread_local const FinishAtExit finisher;
  return true;
}();

}  // namespace

DeviceState& DeviceState::make(std::string name, std::unique_ptr<runtime::Driver> opened) {
  static auto* const mutex = new std::mutex;
  static auto* const all = new std::list<DeviceState>;
  const std::lock_guard lock(*mutex);
  return all->emplace_back(std::move(name), std::move(opened));
}

namespace {
thread_local StreamState* threads_main_stream = nullptr;
}

StreamState* exchange_main_stream(StreamState* stream) {
  return std::exchange(threads_main_stream, stream);
}

StreamState& DeviceState::main_stream() const {
  return threads_main_stream != nullptr && &threads_main_stream->device == this
             ? *threads_main_stream
             : streams.main();
}

StreamState& DeviceState::own_stream(StreamState* stream, SourceLocation here) const {
  if (stream == nullptr) return main_stream();
  if (&stream->device != this)
    ir::fail(here, "a stream of {} is given work or memory of {}", stream->device.name, name);
  return *stream;
}

std::shared_ptr<StreamState> DeviceState::take_stream(void* borrowed, SourceLocation here) {
  auto taken = at(here, [&](runtime::Driver&) { return streams.take(borrowed); });
  if (taken == nullptr)
    ir::fail(here, "{} already has {} streams; drop one, or share them", name,
             runtime::Streams::max_streams);
  return taken;
}

void DeviceState::wait(runtime::StreamSet chosen, SourceLocation here) {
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

bool DeviceState::is_usable() const {
  return driver->api == runtime::Api::host || forks_ == platform::fork_count();
}

void DeviceState::wait_at_exit() {
  if (waits_at_exit_.exchange(true)) return;
  const std::lock_guard lock(watched_mutex());
  watched_devices().push_back(this);
  std::atexit(wait_for_newest_device);  // runs before this device's own API shuts down
}

}  // namespace knap::detail
