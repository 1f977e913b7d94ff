#pragma once

#include <knap/knap.hpp>

#include "runtime/devices/device_state.hpp"
#include "runtime/devices/discovery.hpp"

namespace knap::bench {

/// Opens a device again, with other features. It stays open.
inline Device altered(const Device& dev, const std::string& suffix, void (*alter)(Features&)) {
  const runtime::NamedDevice named = runtime::name_device(dev.name(), {});
  std::unique_ptr<runtime::Driver> driver = named.backend.open(named.which);
  driver->target = dev.target();  // with any tuned tiles
  alter(edit_info(driver->target).features);
  return Device(detail::DeviceState::make(dev.name() + suffix, std::move(driver)));
}

}  // namespace knap::bench
