#pragma once

#include <cstdint>

namespace knap::ir {

/// The most scalars in a small view, and the most items in a small launch. The limit is half the
/// range of `int32_t`, so that an index plus a step still fits in 32 bits.
inline constexpr int64_t small_limit = int64_t{1} << 30;
/// The most scalars in any view, and the most items in any launch.
inline constexpr int64_t size_limit = int64_t{1} << 47;
/// The alignment of the widest access, in bytes.
inline constexpr int wide_bytes = 16;

constexpr int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }

}  // namespace knap::ir
