// The subcommands of the `knap` command.
#pragma once

#include <cstdint>
#include <string>

namespace knap::tool {

/// Prints each device with its features and limits, and each that cannot be used with the reason.
void list_devices();

/// Prints a report on the results and speed of one device, or of all if `only` is empty. Returns
/// whether all was right.
bool test_devices(const std::string& only);

/// Times the library's calls on `count` words with each tile size, and stores the winners. Or
/// removes what was stored. An empty `name` is the default device.
void tune_device(const std::string& name, int64_t count, bool forgets);

/// Prints where the disk cache is and what it holds, after emptying it if asked to.
void show_cache(bool clears);

/// Prints a bundle's targets and kernels.
void inspect_bundle(const std::string& path);

}  // namespace knap::tool
