#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "ir/ir.hpp"
#include "ir/sizes.hpp"

namespace knap::passes {

using ir::size_limit;
using ir::small_limit;
using ir::wide_bytes;

/// The properties that a launch found to hold for all its arguments. Each combination is compiled
/// separately.
struct Variant {
  /// Every view's last stride is 1.
  bool unit_stride = false;
  /// Every view, and each of its rows, starts on a multiple of `wide_bytes`.
  bool aligned = false;
  /// No view that may be written overlaps another.
  bool disjoint = false;
  bool small = false;
  /// The groups do not fit a GPU's grid, so a group's position is computed from a flat index.
  bool folded = false;
  /// For `Items` on a GPU: a group's threads in each dimension.
  std::array<int16_t, 3> threads{1, 1, 1};
  /// For `Items` on a CPU: how many of the last dimensions are too short to fill a vector, and so
  /// are merged into the one before them, and whether each of those has only one item.
  int8_t merged = 0;
  bool merges_only_ones = false;

  /// On a GPU, a bit for each of the views that the kernel takes boxes of, if the view is
  /// *regular*: its rows are whole, aligned chunks of `wide_bytes`. Other arguments then have no
  /// say in how its boxes are copied.
  uint32_t regular_views = 0;

  bool is_regular(int view) const { return view < 32 && (regular_views >> view & 1) != 0; }
  /// Without what the kernel does not ask about.
  Variant for_kernel(const ir::Module& module) const {
    Variant relevant = *this;
    relevant.regular_views &= module.boxed_views;
    return relevant;
  }
  /// The value of an operation that asks about the launch's arguments.
  std::optional<bool> answer_to(const ir::Op& question) const {
    if (question.code == ir::Opcode::views_overlap) return !disjoint;
    if (question.code == ir::Opcode::views_aligned) return aligned;
    if (question.code == ir::Opcode::view_is_regular)
      return is_regular(static_cast<int>(question.index));
    return std::nullopt;
  }

  auto operator<=>(const Variant&) const = default;
};

}  // namespace knap::passes
