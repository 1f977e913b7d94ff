// A segmented scan of one tile, in shared memory. A *head* is the first element of a segment.
#pragma once

#include "library/group/lookback.hpp"
#include "library/group/tiles.hpp"

namespace knap::library {

/// Every item must call the constructor and each member, except `mark_head`, `set`, `inclusive` and
/// `exclusive`.
class SegmentedTile {
 public:
  /// The tile has `count` elements, which may be none.
  SegmentedTile(const Layout& value, TilePolicy shape, const Var<int>& count, Apply op);

  /// Reads the elements from `first` on, of an array of `size`, which is not 0. If they have one
  /// more scalar than a value, that says whether each is a head.
  void load(const Array& in, const Index& first, const Index& size) const;
  /// Sets all the elements to `value`.
  void fill(const Scalars& value) const;
  /// These two may be called between `load` or `fill` and `scan`, once for each element. On a CPU,
  /// only one item may mark heads.
  void mark_head(const Var<int>& i) const;
  void set(const Var<int>& i, const Scalars& value) const { values_.store(i, value); }

  /// Scans within the tile.
  void scan();
  DecoupledLookback publish(const Lookback& memory, const TileTurn& turn) const;
  /// Finds what comes before the tile.
  void look_back(const DecoupledLookback& published);

  /// The total from the head of element `i` up to that element. After `look_back`, `i` may be -1.
  Scalars inclusive(const Var<int>& i) const;
  Scalars exclusive(const Var<int>& i, const Scalars& start) const;

  /// The layout of what is published.
  static const Layout& status_layout(const Layout& value);

 private:
  /// Each item stores one of the elements from `row` on.
  void store(const Var<int>& row, const Scalars& element) const;
  Var<bool> is_head(const Var<int>& i) const;
  void scan_by_items();
  void scan_by_rows();

  const Layout& value_;
  const TilePolicy shape_;
  const Var<int> count_;
  const Apply op_;
  const ScratchArray values_;
  /// A word holds the bits of 32 elements on a GPU, and of one row of lanes on a CPU.
  const int per_word_;
  const Shared<uint32_t> heads_;
  /// The elements before this one continue a segment of an earlier tile.
  Var<int> first_head_;

  std::optional<Maybe> before_;
};

}  // namespace knap::library
