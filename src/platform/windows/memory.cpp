#include "platform/memory.hpp"

#include <malloc.h>

#include "platform/windows/win32.hpp"

namespace knap::platform {

int64_t physical_memory_bytes() {
  MEMORYSTATUSEX status{};
  status.dwLength = sizeof(status);
  GlobalMemoryStatusEx(&status);
  return static_cast<int64_t>(status.ullTotalPhys);
}

void* allocate_aligned(size_t bytes) { return _aligned_malloc(bytes, 256); }

void free_aligned(void* memory) noexcept { _aligned_free(memory); }

// The pages count against the limit on committed memory, but take none until they are written.
void* reserve_zero_pages(size_t bytes) {
  return VirtualAlloc(nullptr, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void release_zero_pages(void* pages, size_t /*bytes*/) noexcept {
  VirtualFree(pages, 0, MEM_RELEASE);
}

}  // namespace knap::platform
