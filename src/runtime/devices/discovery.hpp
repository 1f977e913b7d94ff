// Finding the devices that are present, and opening them by name.
#pragma once

#include "runtime/driver.hpp"

namespace knap::runtime {

/// Describes a device, or a back end that has no devices.
struct DeviceInfo {
  std::string name;
  Candidate::Kind kind;
  /// Why the device cannot be used. Empty if it can.
  std::string problem;
  /// Why another device may be the better choice.
  std::string drawback = {};
};

/// The devices of every back end, or of those named in `only`, best first.
std::vector<DeviceInfo> enumerate_devices(std::span<const std::string_view> only = {});

/// The first of the devices, which are asked for one back end at a time, that can run a kernel. The
/// search stops at a GPU that nothing could beat, because each driver takes up to a second to load.
/// `fault_of` gives the reason why a device cannot, or nothing. Returns "cpu" if none can.
std::string choose_device(size_t backend_count,
                          const std::function<std::vector<DeviceInfo>(size_t)>& devices_of,
                          const std::function<std::string(const std::string&)>& fault_of);
/// Opens the device and runs a small kernel. Returns what went wrong, or nothing.
std::string try_device(const std::string& name);

struct NamedDevice {
  const Backend& backend;
  std::string which;
  /// The full name, such as "cuda:0".
  std::string name;
};

/// Throws a `SystemError` if the back end has no devices.
NamedDevice name_device(std::string_view name, detail::SourceLocation here);

/// Opening the same context and device again returns the same state.
detail::DeviceState& open_in_context(std::string_view backend, void* context, void* device,
                                     detail::SourceLocation here);

}  // namespace knap::runtime
