#include "platform/memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

namespace knap::platform {
namespace {

/// The lowest limit of a cgroup and its ancestors. "max" fails to parse, and so sets no limit.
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

int64_t physical_memory_bytes() { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE); }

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

void* allocate_aligned(size_t bytes) {
  constexpr size_t huge_page = 2 << 20;
  void* memory = nullptr;
  if (posix_memalign(&memory, bytes >= huge_page ? huge_page : 256, bytes) != 0) return nullptr;
  if (bytes >= huge_page) madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}

void free_aligned(void* memory) noexcept { std::free(memory); }

void* reserve_zero_pages(size_t bytes) {
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return pages == MAP_FAILED ? nullptr : pages;
}

void release_zero_pages(void* pages, size_t bytes) noexcept { munmap(pages, bytes); }

}  // namespace knap::platform
