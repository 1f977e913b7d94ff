// A group reads a tile along the source's memory, and writes it along the destination's. The tile
// is square, unless the arrays are narrower than that.
#include "library/algorithms/transpose.hpp"

#include "library/graph/kernel_plan.hpp"
#include "library/group/tiles.hpp"
#include "library/policies/policies.hpp"

namespace knap::library {
namespace {

/// The arrays' dimensions: the source's fastest, the destination's fastest, and the third if any.
using Roles = std::array<int, 3>;
using Pair = std::array<Var<int>, 2>;

void transpose_tile(const Array& from, const Array& to, const Index& source_extent,
                    const Index& target_extent, const Index& source_bits, Roles dimensions,
                    TilePolicy shape) {
  const Var<int> first_bits = cast<int>(source_bits) & 15;
  const Pair bits{first_bits, (std::countr_zero<unsigned>(shape.size()) - first_bits) & 15};
  // Consecutive groups are neighbours in the destination, so the sectors that they share are
  // completed in the cache.
  const Index across = ((target_extent - 1) >> bits[1]) + 1;
  const std::array<Index, 2> origin{group_id(1) / across << bits[0],
                                    group_id(1) % across << bits[1]};
  const Pair last{cast<int>(min(source_extent - origin[0], 1 << bits[0])) - 1,
                  cast<int>(min(target_extent - origin[1], 1 << bits[1])) - 1};
  // Neighbouring items are neighbours along `side`.
  const auto place = [&](int row, int side) {
    const Var<int> number = flat_local_id() + row * shape.items;
    Pair within{number & ((1 << bits[side]) - 1), number >> bits[side]};
    return side == 0 ? within : Pair{within[1], within[0]};
  };
  const auto position = [&](const Var<int>& first, const Var<int>& second) {
    Position all(static_cast<size_t>(from.rank()), group_id(0).knap_ref());
    all[dimensions[0]] = (origin[0] + first).knap_ref();
    all[dimensions[1]] = (origin[1] + second).knap_ref();
    return all;
  };
  // An odd pitch avoids bank conflicts.
  const auto slot = [&](const Pair& at) { return at[1] * ((1 << bits[0]) + 1) + at[0]; };
  const ScratchArray tile(detail::Space::shared, from.layout(), shape.size() * 3 / 2, "tile");

  if (runs_on_cores(target())) {
    // A core loops over its tile. The rows that it reads and writes are vectors.
    const auto each_place = [&](int side, const std::function<void(const Pair&)>& use) {
      for (const auto& outer : range(last[1 - side] + 1)) {
        each_lane_below(last[side] + 1, [&](const Var<int>& inner) {
          use(side == 0 ? Pair{inner, outer} : Pair{outer, inner});
        });
      }
    };
    each_place(0, [&](const Pair& at) {
      tile.store(slot(at), from.read({position(at[0], at[1])})[0].value);
    });
    barrier();
    return each_place(
        1, [&](const Pair& at) { to.write(position(at[0], at[1]), tile.load(slot(at))); });
  }
  std::vector<Position> positions;
  for (int row = 0; row < shape.per_item; ++row) {
    const Pair at = place(row, 0);
    positions.push_back(position(min(at[0], last[0]), min(at[1], last[1])));
  }
  for (int row = 0; const Element& each : from.read(positions))
    tile.store(slot(place(row++, 0)), each.value);
  barrier();
  for (int row = 0; row < shape.per_item; ++row) {
    const Pair at = place(row, 1);
    if_((at[0] <= last[0]) & (at[1] <= last[1]),
        [&] { to.write(position(at[0], at[1]), tile.load(slot(at))); });
  }
}

}  // namespace

bool copy_by_tiles(const ArrayCall& call, const HostArray& from, const HostArray& to) {
  const std::optional<TilePolicy> shape =
      transpose_policy(call.target(), *from->layout, from->cost);
  const Roles dimensions{from->fastest_dimension, to->fastest_dimension,
                         3 - from->fastest_dimension - to->fastest_dimension};
  const auto extent = [&](int side) { return to->span.extents[dimensions[side]]; };
  // The kernel reads the elements at the edges more than once.
  if (!shape || from->needs_storing || extent(0) < 2 || extent(1) < 2) return false;
  const auto bits_for = [&](int side) {
    return static_cast<int>(std::bit_width(static_cast<uint64_t>(extent(side) - 1)));
  };
  const int tile_bits = std::countr_zero<unsigned>(shape->size());
  const int source_bits = std::min(bits_for(0), std::max(tile_bits / 2, tile_bits - bits_for(1)));
  const int64_t tiles = divide_up(extent(0), int64_t{1} << source_bits) *
                        divide_up(extent(1), int64_t{1} << (tile_bits - source_bits));
  launch(call, {"transpose", Groups{{extent(2), tiles}, {1, shape->items}}}, transpose_tile,
         In{from}, Out{to}, extent(0), extent(1), int64_t{source_bits}, CompileTime{dimensions},
         CompileTime{*shape});
  return true;
}

}  // namespace knap::library
