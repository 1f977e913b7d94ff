// Tiles that a group sorts or merges in shared memory, by any comparison. Both classes have the
// same members, which every item must call.
#pragma once

#include "library/graph/kernel_plan.hpp"
#include "library/policies/policies.hpp"

namespace knap::library {

/// The position in an array of each element of a tile.
using TileSource = std::function<Index(const Var<int>&)>;

/// Rows that follow each other and fill a tile.
struct TileRows {
  Var<int> count;
  /// The offset in the tile at which a row starts, or for `count` at which the last ends.
  std::function<Var<int>(const Var<int>&)> start;
};

/// For a GPU. Each item holds some consecutive elements in registers. The tile is not empty.
class MergeTile {
 public:
  MergeTile(const Layout& element, TilePolicy shape, const Var<int>& size,
            const Apply& comes_before);

  void load(const Array& from, const TileSource& at) const;
  /// Sorts the whole tile, or each of its rows.
  void sort(const TileRows* rows = nullptr) const;
  /// Merges the elements before `middle` with the others.
  void merge(const Var<int>& middle) const { merge(0, middle, size_, false); }

  /// Whether the comparison has proved not to be a strict weak order, so that elements are lost.
  Var<bool> has_failed() const { return has_failed_[0] != 0; }
  void write(const Array& to, const Index& first) const;
  /// As `write`, but a tile that has failed is written as it was loaded.
  void write_or_copy(const Array& from, const TileSource& at, const Array& to,
                     const Index& first) const;

 private:
  /// Stores the row that reaches into each item's elements from before. Returns a bit for each of
  /// them that starts a row.
  Var<uint32_t> locate_rows(const TileRows& rows, const Shared<uint32_t>& crossing) const;
  void sort_own(const Var<uint32_t>& heads) const;
  /// Unless `is_partial`, the item's first element must be between `begin` and `end`, or past the
  /// tile.
  void merge(const Var<int>& begin, const Var<int>& middle, const Var<int>& end,
             bool is_partial) const;

  const Layout& layout_;
  const TilePolicy shape_;
  const Var<int> size_;
  const Apply& comes_before_;
  const Var<int> first_;
  const ScratchArray elements_;
  const Shared<int> starts_;
  const Shared<int> has_failed_;
};

/// For a group of one item. It cannot fail.
class SerialTile {
 public:
  SerialTile(const Layout& element, TilePolicy shape, const Var<int>& size,
             const Apply& comes_before);

  void load(const Array& from, const TileSource& at) const;
  void sort(const TileRows* rows = nullptr) const;
  void merge(const Var<int>& middle) const;
  void write_or_copy(const Array& from, const TileSource& at, const Array& to,
                     const Index& first) const;

 private:
  void insert_each(const Var<int>& begin, const Var<int>& end) const;
  void sort_row(const Var<int>& begin, const Var<int>& end) const;
  /// From one half of the array to the same offsets in the other.
  void merge_across(const Var<int>& half, const Var<int>& begin, const Var<int>& middle,
                    const Var<int>& end) const;
  void copy_back(const Var<int>& begin, const Var<int>& end) const;

  const int capacity_;
  const Var<int> size_;
  const Apply& comes_before_;
  /// The tile, and then as much spare room.
  const ScratchArray elements_;
};

}  // namespace knap::library
