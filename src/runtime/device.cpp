// An open device, and its memory.
#include <algorithm>

#include "runtime/device_state.hpp"

namespace knap {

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
    if (bytes > driver.max_allocation_bytes) {
      ir::fail(here,
               "out of memory on {}: {} bytes were asked for, and its allocation limit is {}; use "
               "several buffers",
               device.name, bytes, driver.max_allocation_bytes);
    }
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
