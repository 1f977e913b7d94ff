// Which elements of a tile an item holds on a GPU.
//
// A tile is cut into square fragments, and a *team* of 32 items owns whole rows of them, which are
// called bands. Within a fragment of 16 by 16, an item has pairs of neighbours in two rows, as in
// the accumulator of NVIDIA's matrix instructions. A cooperative matrix has a layout of its own,
// which the kernel asks about when it runs, and its team is a subgroup.
//
// If there are too few bands to go round, some teams hold copies of the last.
#pragma once

#include "library/tiles/state.hpp"

namespace knap::library {

/// `base + offset`, of which the two parts have no bit in common below 128. That lets a slab's
/// swizzle be worked out for each part alone.
struct Coordinate {
  Var<int> value() const { return as<int>(base) + offset; }

  ScalarRef base;
  int offset = 0;
};

class Fragments {
 public:
  /// An element, by its numbers among the item's own rows and columns.
  struct Spot {
    int row;
    int col;
  };

  /// Throws if an item's share would not fit its registers.
  Fragments(TileShape shape, Scalar type);

  bool is_full() const { return shape_[0] > 1 && shape_[1] > 1; }
  bool has_copies() const { return shape_[0] % (side * teams) != 0; }
  /// Whether values of `type` are kept two to a word.
  bool has_pairs(Scalar type) const { return ir::is_half(type) && !is_opaque && shape_[1] > 1; }
  /// The position among a tile's values of what broadcasts to element `i`.
  size_t source_of(size_t i, TileShape from) const;

  Coordinate row(int number) const;
  Coordinate col(int number) const;
  /// The first row of one of the team's bands.
  Coordinate band(int number) const;
  /// Whether this item is the one that stores an element.
  Var<bool> owns(const Spot& spot) const;
  Var<int> team() const { return flat_local_id() / team_size; }
  Var<int> lane() const { return flat_local_id() % team_size; }
  /// An element's row or column within its fragment.
  Coordinate within(int dimension, int slot) const;

  const bool is_opaque;
  const int side, team_size, teams;
  /// What an item has of one fragment.
  const int per_fragment, rows_per_fragment, cols_per_fragment;
  /// How many fragments the team has, down and across.
  const int bands, blocks;
  std::vector<Spot> spots;

 private:
  TileShape shape_;
};

/// A tile's elements, once any product that makes them has ended.
Scalars elements_of(const TileState& tile);
TileRef tile_of(Scalar type, TileShape shape, const Scalars& elements);
/// Neighbours in one unsigned integer of type `unit`, the first in the lowest bits.
ScalarRef packed_unit(Scalar unit, std::span<const ScalarRef> elements);

}  // namespace knap::library
