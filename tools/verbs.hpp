// The subcommands of the `knap` command.
#pragma once

#include <string>

namespace knap::tool {

/// Prints each device with its features and limits, and each that cannot be used with the reason.
void list_devices();

/// Prints where the disk cache is and what it holds, after emptying it if asked to.
void show_cache(bool clears);

/// Prints a bundle's targets and kernels.
void inspect_bundle(const std::string& path);

}  // namespace knap::tool
