// How a group reads a stretch of an array. Each subgroup takes one unbroken run of it, row by row,
// and in a row each lane takes a few neighbours, which become one wide access.
#pragma once

#include "library/plan.hpp"

namespace knap::library {

struct Tiling {
  /// With at most `items` and `per_item`. `stored_bytes` is for elements that are written in place
  /// of those read.
  static Tiling of(const Call& call, const HostArray& in, int64_t stored_bytes, int items,
                   int per_item);

  /// A chunk for one subgroup, which fits a core's cache. It is too long to unroll.
  static Tiling for_core(const Call& call, const HostArray& in);

  int items() const { return lanes * subgroups; }
  int per_item() const { return rows * neighbours; }
  int run() const { return lanes * per_item(); }
  int size() const { return subgroups * run(); }
  int64_t tiles_in(int64_t elements) const { return divide_up(elements, size()); }

  /// Where in the tile this item's elements are, in order.
  std::vector<Var<int>> offsets() const;

  int lanes;
  int subgroups;
  int rows;
  int neighbours;
};

using Elements = std::vector<Array::Element>;

/// Traces `use` twice: for a whole tile, and for one that reaches `end`. There the last element
/// stands in for those that are missing, and is not kept.
void with_tile(const Array& in, const Tiling& tiling, const Index& first, const Index& end,
               const std::function<void(const Elements&)>& use);

/// A loop over the tiles from `begin` to `end`. What is left over goes in small ones, since a large
/// tile that is not whole would take many more registers.
void each_tile(const Array& in, const Tiling& tiling, const Index& begin, const Index& end,
               const std::function<void(const Elements&)>& use);

/// An item's part of a tile.
struct Tile {
  std::vector<Any> values;
  /// A bit for each of the first 32, which spares registers.
  Var<uint32_t> kept;
};

Tile read_tile(const Array& in, const Tiling& tiling, const Index& first, const Index& end);

/// For a chunk: a loop over the group's rows, which gives `use` the row's offset and the lane's
/// element.
void each_row(const Array& in, const Tiling& chunk, const Index& first, const Index& end,
              const std::function<void(const Var<int>&, const Array::Element&)>& use);

/// As `subgroup::parallel`, but only the last row needs a mask. `count` is not negative.
void each_lane_below(const Var<int>& count, const std::function<void(const Var<int>&)>& use);

void write_tile(const Array& out, const Tiling& tiling, const Index& first, const Index& end,
                const std::vector<Any>& values);

/// The bytes of registers that a value takes.
int register_bytes(const Layout& layout);

}  // namespace knap::library
