// How a group reads a tile of an array. Each subgroup takes one contiguous run of the tile, row by
// row. In a row, each lane takes a few neighbouring elements, which become one wide access.
#pragma once

#include "library/graph/kernel_plan.hpp"
#include "library/policies/policies.hpp"

namespace knap::library {

struct Tiling {
  /// For a tile that is held in registers. `stored_bytes` is the size of the elements that are
  /// written in place of those read, or 0.
  static Tiling of(const ArrayCall& call, const HostArray& in, int64_t stored_bytes,
                   TilePolicy policy);
  /// For a chunk that one CPU core loops over, row by row.
  static Tiling for_core(TilePolicy policy) { return {policy.items, 1, policy.per_item, 1}; }

  int items() const { return lanes * subgroups; }
  int per_item() const { return rows * vector_width; }
  int run() const { return lanes * per_item(); }
  int size() const { return subgroups * run(); }
  int64_t tiles_in(int64_t elements) const { return divide_up(elements, size()); }

  /// The offsets of this item's elements within the tile, in order.
  std::vector<Var<int>> offsets() const;

  int lanes;
  int subgroups;
  int rows;
  int vector_width;
};

/// Traces `use` twice: for a full tile, and for a partial tile that stops at `end`. In a partial
/// tile, each missing element is a copy of the last one, marked as dropped.
void with_tile(const Array& in, const Tiling& tiling, const Index& first, const Index& end,
               const std::function<void(const Elements&)>& use);

/// A loop over the tiles from `begin` to `end`. The remainder is read in small tiles, because a
/// large partial tile would take many more registers.
void each_tile(const Array& in, const Tiling& tiling, const Index& begin, const Index& end,
               const std::function<void(const Elements&)>& use);

/// An item's part of a tile.
struct ItemValues {
  std::vector<Scalars> values;
  /// Whether each of the first 32 values is kept. A bit mask saves registers.
  Var<uint32_t> kept;
};

ItemValues read_tile(const Array& in, const Tiling& tiling, const Index& first, const Index& end);

/// Exchanges a tile's elements through shared memory, so that each item has consecutive ones. That
/// is faster than reading them in that order.
std::vector<Scalars> made_consecutive(const std::vector<Scalars>& values, const Tiling& tiling);

/// A loop over the rows of a CPU's chunk. Calls `use` with the row's offset and the lane's element.
void each_row(const Array& in, const Tiling& chunk, const Index& first, const Index& end,
              const std::function<void(const Var<int>&, const Element&)>& use);

/// As `subgroup::parallel`, but only the last row needs a mask. `count` is not negative.
void each_lane_below(const Var<int>& count, const std::function<void(const Var<int>&)>& use);

/// Calls `use` with each offset in a tile that is below `count`. Neighbouring items get
/// neighbouring offsets.
void each_in_tile(TilePolicy shape, const Var<int>& count,
                  const std::function<void(const Var<int>&)>& use);

/// Reads a tile so that neighbouring items get neighbouring offsets, and calls `use` with each
/// offset and its element. Unless `is_whole`, the offsets that `read` gets stop at `last`.
void read_by_turns(TilePolicy shape, const Var<bool>& is_whole, const Var<int>& last,
                   const std::function<Elements(const std::vector<Var<int>>&, bool is_whole)>& read,
                   const std::function<void(const Var<int>&, const Scalars&)>& use);

void write_tile(const Array& out, const Tiling& tiling, const Index& first, const Index& end,
                const std::vector<Scalars>& values);

}  // namespace knap::library
