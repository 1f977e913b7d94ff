// The type-erased form of `Pinned`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "knap/detail/source_location.hpp"

namespace knap::detail {

struct PinnedMemory;

/// `count` elements at `data`, within an allocation of pinned memory.
struct PinnedSlice {
  std::shared_ptr<PinnedMemory> memory;
  std::byte* data = nullptr;
  int64_t count = 0;

  PinnedSlice slice(int64_t begin, int64_t end, int64_t element_size, SourceLocation here) const;
};

}  // namespace knap::detail
