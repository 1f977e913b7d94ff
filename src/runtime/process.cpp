#include "runtime/process.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>

namespace knap::runtime {

namespace {

std::atomic<int> forks = 0;
std::atomic<bool> has_failed = false;

// An exit handler cannot change the status. This runs after all of them, so little is cut short.
__attribute__((destructor(101))) void exit_if_failed() {
  if (!has_failed) return;
  std::cout.flush();
  std::fflush(nullptr);
  std::_Exit(EXIT_FAILURE);
}

/// The lowest limit of a control group and those above it. "max" is no number, and so no limit.
int64_t lowest_limit(const std::filesystem::path& root, std::filesystem::path group,
                     const char* file) {
  int64_t lowest = INT64_MAX;
  for (;; group = group.parent_path()) {
    if (int64_t bytes = 0; std::ifstream(root / group.relative_path() / file) >> bytes)
      lowest = std::min(lowest, bytes);
    if (!group.has_relative_path()) return lowest;
  }
}

}  // namespace

int fork_count() {
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { ++forks; });
  return forks;
}

void fail_at_exit() { has_failed = true; }

// A line is "0::/path" in version 2 of control groups, and "7:memory:/path" in version 1.
int64_t container_memory_bytes() {
  int64_t lowest = INT64_MAX;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string number, controllers, path; std::getline(groups, number, ':') &&
                                              std::getline(groups, controllers, ':') &&
                                              std::getline(groups, path);) {
    if (controllers.empty())
      lowest = std::min(lowest, lowest_limit("/sys/fs/cgroup", path, "memory.max"));
    if (controllers == "memory")
      lowest =
          std::min(lowest, lowest_limit("/sys/fs/cgroup/memory", path, "memory.limit_in_bytes"));
  }
  return lowest;
}

}  // namespace knap::runtime
