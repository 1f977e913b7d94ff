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
};

/// The devices of every back end, or of those named in `only`, best first.
std::vector<DeviceInfo> enumerate_devices(std::span<const std::string_view> only = {});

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
