#include "platform/memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

namespace knap::platform {

int64_t physical_memory_bytes() { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE); }

void* allocate_aligned(size_t bytes) {
  constexpr size_t huge_page = 2 << 20;
  void* memory = nullptr;
  if (posix_memalign(&memory, bytes >= huge_page ? huge_page : 256, bytes) != 0) return nullptr;

#ifdef MADV_HUGEPAGE
  if (bytes >= huge_page) madvise(memory, bytes, MADV_HUGEPAGE);
#endif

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
