#pragma once

#include "library/tiles/state.hpp"

namespace knap::library {

/// Stores a tile that is in a GPU's registers.
void store_from_registers(const TileState& tile, const BoxState& box);

}  // namespace knap::library
