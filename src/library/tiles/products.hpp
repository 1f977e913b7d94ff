// Products of tiles on a GPU, by the best instructions that the target and the shapes allow.
#pragma once

#include "library/tiles/state.hpp"

namespace knap::library {

TileRef multiply_on_gpu(const SlabState& a, const SlabState& b, const TileRef& c, bool allows_tf32);
TileRef multiply_on_gpu(const TileState& a, const SlabState& b, const TileRef& c, bool allows_tf32);

}  // namespace knap::library
