// The host's memory.
#pragma once

#include <cstddef>
#include <cstdint>

namespace knap::platform {

int64_t physical_memory_bytes();

/// Memory aligned to at least 256 bytes, in huge pages if it is large. Null if allocation fails.
void* allocate_aligned(size_t bytes);
void free_aligned(void* memory) noexcept;

/// Zeroed memory whose pages cost nothing until they are written. Null if allocation fails.
void* reserve_zero_pages(size_t bytes);
void release_zero_pages(void* pages, size_t bytes) noexcept;

}  // namespace knap::platform
