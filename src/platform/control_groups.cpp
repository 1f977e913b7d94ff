#include "platform/control_groups.hpp"

#include <algorithm>
#include <fstream>

namespace knap::platform {
namespace {

/// The lowest `limit_in(folder)` over this process's groups for `controller`, and their ancestors.
/// A line is "0::/path" in version 2 of control groups, and like "3:cpu,cpuacct:/path" in
/// version 1.
int64_t lowest_limit(const Path& root, const std::string& controller,
                     int64_t (*limit_in)(const Path&)) {
  int64_t lowest = INT64_MAX;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string number, controllers, path; std::getline(groups, number, ':') &&
                                              std::getline(groups, controllers, ':') &&
                                              std::getline(groups, path);) {
    if (!controllers.empty() &&
        ("," + controllers + ",").find("," + controller + ",") == std::string::npos)
      continue;
    const Path mount = root / "sys/fs/cgroup" / (controllers.empty() ? "" : controller);
    for (Path group = path;; group = group.parent_path()) {
      lowest = std::min(lowest, limit_in(mount / group.relative_path()));
      if (!group.has_relative_path()) break;
    }
  }
  return lowest;
}

}  // namespace

// In these files, "max" fails to parse, and so sets no limit.

int64_t container_memory_bytes(const Path& root) {
  return lowest_limit(root, "memory", [](const Path& group) {
    int64_t bytes = 0;
    const bool is_set = std::ifstream(group / "memory.max") >> bytes ||
                        std::ifstream(group / "memory.limit_in_bytes") >> bytes;
    return is_set ? bytes : INT64_MAX;
  });
}

int64_t container_cores(const Path& root) {
  return lowest_limit(root, "cpu", [](const Path& group) {
    int64_t quota = 0;
    int64_t period = 0;
    if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
      std::ifstream(group / "cpu.cfs_quota_us") >> quota;
      std::ifstream(group / "cpu.cfs_period_us") >> period;
    }
    return quota > 0 && period > 0 ? (quota - 1) / period + 1 : INT64_MAX;
  });
}

}  // namespace knap::platform
