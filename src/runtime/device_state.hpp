#pragma once

#include "runtime/driver.hpp"
#include "runtime/log.hpp"
#include "runtime/pool.hpp"
#include "runtime/program_cache.hpp"

namespace knap::detail {

/// An open device. It is never destroyed, so that buffers and kernels may outlive `main`.
class DeviceState {
 public:
  DeviceState(std::string device_name, std::unique_ptr<runtime::Driver> opened)
      : name(std::move(device_name)),
        driver(std::move(opened)),
        pool(*driver),
        programs(*driver),
        log(*driver) {}

  /// Runs `work`, and reports a driver's failure at the user's line.
  template <class Work>
  decltype(auto) at(Here here, Work&& work) {
    try {
      return work(*driver);
    } catch (const runtime::DriverError& error) {
      ir::fail(here, "on {}: {}", name, error.what());
    }
  }

  /// Waits for all work, writes what it printed, and throws its first fault.
  void wait(Here here);
  /// Makes sure that what has not been waited for is reported when the program ends.
  void wait_at_exit();

  const std::string name;
  const std::unique_ptr<runtime::Driver> driver;
  runtime::Pool pool;
  runtime::ProgramCache programs;
  runtime::Log log;

 private:
  std::atomic<bool> waits_at_exit_ = false;
};

/// The memory of a `Buffer`, which its spans share.
struct Allocation {
  Allocation(DeviceState& owner, runtime::Address start, int64_t size, Here here)
      : device(owner), address(start), bytes(size), made(here) {}
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation() {
    if (address != 0) device.pool.release(address, bytes);
  }

  DeviceState& device;
  const runtime::Address address;  // 0 if it is empty
  const int64_t bytes;
  const Here made;
};

/// Of a window's first element.
inline runtime::Address address_of(const Window& window) {
  if (window.memory == nullptr) return 0;
  return window.memory->address + static_cast<uint64_t>(window.offset * window.element_size);
}

}  // namespace knap::detail
