// The limits that a container sets through Linux's control groups.
#pragma once

#include <cstdint>

#include "platform/files.hpp"

namespace knap::platform {

// Each is the lowest limit of this process's group and its ancestors, or INT64_MAX if there is
// none. `root` stands for "/".

int64_t container_memory_bytes(const Path& root = "/");
/// The quota of processor time, in cores, rounded up.
int64_t container_cores(const Path& root = "/");

}  // namespace knap::platform
