// Slabs on a GPU: where their elements lie, and how a group fills one from a box or a tile.
#pragma once

#include "library/tiles/boxes.hpp"
#include "library/tiles/fragments.hpp"

namespace knap::library {

/// A slab with no memory yet.
SlabState slab_like(Scalar type, TileShape shape, int inner);
/// The bytes from one stage of such a slab to the next.
int stage_bytes(const SlabState& slab);
/// Gives the slab a new block, and starts it at the first of the `stages`.
void allocate_stages(SlabState& slab, int stages, std::optional<Scalar> unit = {});
/// Throws if the slabs do not fit what is left of the shared memory.
void check_room(std::span<const SlabState> slabs);

/// An element's offset in the block, in bytes, as a variable part and a constant.
Coordinate place_in(const SlabState& slab, const Coordinate& row, const Coordinate& col);
/// A reference to the unit that holds a place.
ScalarRef unit_at(const SlabState& slab, const Coordinate& place);
ScalarRef load_from(const SlabState& slab, const Coordinate& row, const Coordinate& col);
/// Stores neighbours along the inner dimension, which must fill whole units.
void store_run(const SlabState& slab, const Coordinate& place, std::span<const ScalarRef> elements);
/// The unit in which an item can store its own elements of a tile.
Scalar unit_for_tile(Scalar type);

/// Moves boxes into a slab, with all the items of the group. Each box is started, and later landed.
/// In between it is in a queue of asynchronous copies if the target has them, and else in
/// registers.
class SlabLoader {
 public:
  /// Unless it `looks_ahead`, a target without asynchronous copies does all the work in `land`.
  SlabLoader(const SlabState& slab, bool looks_ahead);

  static bool is_asynchronous() { return has_warp_unit(target()); }
  /// The registers that looking ahead takes.
  static int words_for(const SlabState& slab);

  void start(const BoxState& box, const SlabState& slab) const;
  void land(const BoxState& box, const SlabState& slab) const;

 private:
  Scalars held_;
};

/// Waits until all but the latest `pending` batches of every item's copies can be read by all.
void await_slabs(int pending);

SlabRef stage_box_on_gpu(const BoxState& box);
SlabRef stage_tile_on_gpu(const TileState& tile);

}  // namespace knap::library
