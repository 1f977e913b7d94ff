#pragma once

namespace knap::tool {

/// Prints each device with its features and limits, and each that cannot be used with the reason.
void list_devices();

}  // namespace knap::tool
