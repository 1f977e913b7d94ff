// Finding and opening devices, and their memory.
#include <algorithm>

#include "runtime/device_state.hpp"
#include "runtime/environment.hpp"

namespace knap {

using detail::DeviceState;
using runtime::Backend;
using runtime::DriverError;

namespace {

DeviceState& open_once(const Backend& backend, std::string which) {
  static auto* const mutex = new std::mutex;
  static auto* const opened = new std::map<std::string, std::unique_ptr<DeviceState>>;
  if (which.empty()) which = backend.list().front();
  const std::string name = fmt::format("{}:{}", backend.name, which);
  const std::lock_guard lock(*mutex);
  if (!opened->contains(name))
    opened->emplace(name, std::make_unique<DeviceState>(name, backend.open(which)));
  return *opened->at(name);
}

/// A back end that cannot load has no devices. One that has them and fails to open one is an error.
std::vector<std::string> present(const Backend& backend) {
  try {
    return backend.list();
  } catch (const DriverError&) {
    return {};
  }
}

}  // namespace

Device Device::open(std::string_view name, Here here) {
  const size_t colon = std::min(name.find(':'), name.size());
  const auto backends = runtime::backends();
  const auto backend = std::ranges::find(backends, name.substr(0, colon), &Backend::name);
  if (backend == backends.end()) {
    std::vector<std::string_view> known;
    for (const Backend& each : backends) known.push_back(each.name);
    ir::fail(here, "there is no device {:?}; this build of knap has: {}", name,
             fmt::join(known, ", "));
  }
  try {
    return Device(open_once(*backend, std::string(name.substr(std::min(colon + 1, name.size())))));
  } catch (const DriverError& error) {
    ir::fail(here, "cannot open the device {:?}: {}", name, error.what());
  }
}

Device Device::open(Here here) {
  if (const std::string chosen = runtime::setting("KNAP_DEVICE"); !chosen.empty())
    return open(chosen, here);
  const auto backends = runtime::backends();
  return open(
      std::ranges::find_if(backends, [](const Backend& b) { return !present(b).empty(); })->name,
      here);
}

std::vector<Device> devices(detail::Here here) {
  std::vector<Device> all;
  for (const Backend& backend : runtime::backends()) {
    for (const std::string& which : present(backend))
      all.push_back(Device::open(fmt::format("{}:{}", backend.name, which), here));
  }
  return all;
}

const std::string& Device::name() const { return state_->name; }
const std::string& Device::description() const { return state_->driver->description; }
const Target& Device::target() const { return state_->driver->target; }
int64_t Device::memory_used() const { return state_->pool.used_bytes(); }

void Device::synchronize(Here here) const { state_->wait(here); }

std::chrono::duration<double, std::milli> Device::time(const std::function<void()>& queue_work,
                                                       Here here) const {
  const double milliseconds = state_->at(
      here, [&](runtime::Driver& driver) { return driver.milliseconds_for(queue_work); });
  state_->wait(here);
  return std::chrono::duration<double, std::milli>(milliseconds);
}

detail::Window detail::allocate(DeviceState& device, int64_t element_size, Extents extents,
                                bool zeroed, Here here) {
  Window window{.memory = nullptr,
                .element_size = element_size,
                .rank = extents.rank,
                .extents = extents.sizes};
  const auto shape = [&] {
    return fmt::to_string(fmt::join(std::span(extents.sizes).first(extents.rank), " x "));
  };
  int64_t reach = element_size;  // the size, were no extent 0
  for (int d = extents.rank - 1; d >= 0; --d) {
    window.strides[d] = reach / element_size;
    if (extents[d] < 0) ir::fail(here, "an array cannot have the extents {}", shape());
    if (__builtin_mul_overflow(reach, std::max<int64_t>(extents[d], 1), &reach) ||
        reach > passes::size_limit) {
      ir::fail(here, "out of memory on {}: an array of {} elements is past the limit of 2^47 bytes",
               device.name, shape());
    }
  }

  const int64_t bytes = window.size() * element_size;
  device.at(here, [&](runtime::Driver& driver) {
    const runtime::Address address = bytes == 0 ? 0 : device.pool.allocate(bytes);
    if (bytes > 0 && address == 0) {
      ir::fail(
          here,
          "out of memory on {}: {} bytes were asked for, and knap's buffers hold {} of its {}; "
          "drop some, or work in parts",
          device.name, bytes, device.pool.used_bytes(), driver.memory_bytes);
    }
    window.memory = std::make_shared<Allocation>(device, address, bytes, here);
    if (zeroed && bytes > 0) driver.zero(address, bytes);
  });
  return window;
}

}  // namespace knap
