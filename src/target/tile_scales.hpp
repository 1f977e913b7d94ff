// How much each item of the library's kernels holds on a GPU, as a percentage of what suits an
// H100.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace knap {

/// The algorithms whose tiles are scaled together.
enum class TileKind : uint8_t { reduce, scan, filter, runs, radix_sort, merge };

/// Tuning results are stored under these names, and for these candidates.
inline constexpr std::array<std::string_view, 6> tile_kind_names{"reduce", "scan",       "filter",
                                                                 "runs",   "radix sort", "merge"};
inline constexpr std::array<uint8_t, 4> tile_percentages{25, 50, 75, 100};

/// A percentage for each `TileKind`.
using TileScales = std::array<uint8_t, tile_kind_names.size()>;

}  // namespace knap
