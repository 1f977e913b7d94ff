#pragma once

#include <cstdint>

namespace knap::ir {

/// The most scalars in a small view, and the most items in a small launch. It is half of what 32
/// bits hold, so that an index plus a step still fits.
inline constexpr int64_t small_limit = int64_t{1} << 30;
/// The same for any view and any launch.
inline constexpr int64_t size_limit = int64_t{1} << 47;
/// The alignment of the widest access, in bytes.
inline constexpr int wide_bytes = 16;

constexpr int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }

}  // namespace knap::ir
