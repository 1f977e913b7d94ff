#pragma once

#include <array>
#include <cstdint>

#include "ir/ir.hpp"

namespace knap::passes {

/// The most scalars in a small view, and the most items in a small launch. It is half of what 32
/// bits hold, so that an index plus a step still fits.
inline constexpr int64_t small_limit = int64_t{1} << 30;
/// The same for any view and any launch.
inline constexpr int64_t size_limit = int64_t{1} << 47;
/// The alignment of the widest access, in bytes.
inline constexpr int wide_bytes = 16;

/// What a launch found to hold for all its arguments. Each combination is compiled apart.
struct Variant {
  /// Every view's last stride is 1.
  bool unit_stride = false;
  /// Every view, and each of its rows, starts on a multiple of `wide_bytes`.
  bool aligned = false;
  /// No view that may be written overlaps another.
  bool disjoint = false;
  bool small = false;
  /// The groups do not fit a GPU's grid, so they are numbered through it.
  bool folded = false;
  /// For `Items` on a GPU: a group's threads in each dimension.
  std::array<int16_t, 3> threads{1, 1, 1};

  auto operator<=>(const Variant&) const = default;
};

/// Arrays in different classes never overlap.
inline ir::Value alias_class(const ir::Function& function, ir::Value array,
                             bool disjoint_parameters) {
  return function[array].code == ir::Code::allocate || disjoint_parameters ? array : ir::no_value;
}

}  // namespace knap::passes
