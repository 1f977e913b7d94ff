// A box's edges, and what can be known about the memory under it.
#pragma once

#include "library/tiles/state.hpp"

namespace knap::library {

/// The part of a box that lies inside its array. Rows and columns count from the box's corner.
class Window {
 public:
  explicit Window(const BoxState& box);

  Var<bool> has(int dimension, const Var<int>& i) const {
    return i >= begin[dimension] && i < end[dimension];
  }
  Var<bool> has(const Var<int>& row, const Var<int>& col) const;
  Var<bool> is_whole() const;

  std::array<Var<int>, 2> begin, end;

 private:
  TileShape shape_;
};

Cell cell_of(const BoxState& box, const Var<int>& row, const Var<int>& col);
/// The cells must be inside the array.
Scalars read_cells(const BoxState& box, const std::vector<Cell>& cells);
void write_cell(const BoxState& box, const Cell& cell, ScalarRef value);
/// Zero past the edges.
ScalarRef read_or_zero(const BoxState& box, const Window& window, const Var<int>& row,
                       const Var<int>& col);

/// The values that the items of a group must agree on to use the box.
std::vector<TileOperand> operands_of(const BoxState& box);

/// A constant in each variant of the kernel; see `Variant::regular_views`.
Var<bool> view_is_regular(int number);

/// A box of a kernel's argument, whose inner dimension is the argument's last.
class ArgumentBox {
 public:
  static std::optional<ArgumentBox> of(const BoxState& box);

  /// Whether each run of `count` elements along the inner dimension is aligned, and lies wholly
  /// inside or outside the view. `count` elements are at most 16 bytes.
  Var<bool> has_whole_runs(int count) const;
  /// The number of a whole run in the argument's array.
  Index run_at(const Var<int>& outer, const Var<int>& inner, int count) const;
  /// A reference to an element of that array, as if the array held `type`.
  ScalarRef element(Scalar type, const Index& index) const;

  /// Whether a tensor map of the whole argument has the same edges as the box's view.
  bool is_mappable() const { return outer_dimension_ >= 0; }
  /// A tensor map also needs this, and a regular view.
  Var<bool> has_aligned_corner() const;
  int view_number() const { return number_; }
  ir::BoxForm form(int rows, int row_bytes) const;
  /// The operands that name a position in the box to a tensor map.
  std::vector<TileOperand> coordinates(const Var<int>& outer, const Var<int>& inner) const;

 private:
  ArgumentBox(const BoxState& box, const tracing::ViewState& view) : box_(box), view_(view) {}
  void find_map();

  const BoxState& box_;
  tracing::ViewState view_;
  int number_ = 0;
  int outer_dimension_ = -1;
  /// For each of the argument's dimensions, the index at which it is fixed, if it is.
  std::vector<ir::Value> fixed_;
};

}  // namespace knap::library
