// The policies were measured on an H100. Each other family of GPUs scales them.
#pragma once

#include <algorithm>
#include "target/target_info.hpp"

namespace knap::library {

struct GpuFamily {
  std::string_view name;
  bool is_measured;
  TileScales scales;
};
const GpuFamily& family_of(const Target& target);

/// What `knap tune` found, or else the family's percentage.
int tile_percentage(const Target& target, TileKind kind);

/// An item's share of a tile, given its share on an H100. At least 1.
inline int64_t scaled(const Target& target, TileKind kind, int64_t per_item) {
  return std::max<int64_t>(per_item * tile_percentage(target, kind) / 100, 1);
}

}  // namespace knap::library
