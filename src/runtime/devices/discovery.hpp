// Finding the devices that are present, and opening them by name.
#pragma once

#include "runtime/driver.hpp"

namespace knap::runtime {

/// A device, or a whole back end that has none.
struct DeviceInfo {
  std::string name;
  Candidate::Kind kind;
  /// Why it cannot be used, if it cannot.
  std::string problem;
};

/// What every back end finds, best first.
std::vector<DeviceInfo> enumerate_devices(std::span<const std::string_view> only = {});

struct NamedDevice {
  const Backend& backend;
  std::string which;
  /// In full, such as "cuda:0".
  std::string name;
};

/// Throws a `SystemError` if the back end has no devices.
NamedDevice name_device(std::string_view name, detail::SourceLocation here);

/// The same two handles give the same device.
detail::DeviceState& open_in_context(std::string_view backend, void* context, void* device,
                                     detail::SourceLocation here);

}  // namespace knap::runtime
