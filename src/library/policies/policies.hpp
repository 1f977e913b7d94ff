// Tuning policies: the tile sizes and other constants that each algorithm uses on each kind of
// device. None of them changes a result, except the rounding of float sums outside
// `Math::reproducible`. The constants of that mode are in fixed_order.cpp, and must never change.
#pragma once

#include <bit>
#include <optional>

#include "knap/detail/layout.hpp"
#include "knap/shape.hpp"
#include "library/policies/families.hpp"

namespace knap::library {

using detail::Layout;

inline bool runs_on_cores(const Target& target) { return execution_of(target) != Execution::gpu; }

/// NVIDIA's Vulkan driver gives all the groups on a multiprocessor about 56 KiB of shared memory
/// between them, a quarter of what CUDA does. Tiles must be small, or groups large, to keep it
/// busy.
bool is_short_of_shared_memory(const Target& target);

/// Whether one group of the library's may wait for another without a bound; see
/// group/tile_turns.hpp.
inline bool groups_may_wait(const Target& target) {
  return features_of(target).groups_progress && target.has_64_bit_atomics;
}
/// Otherwise: how many times a tile polls before it gives up.
int most_polls(const Target& target);

inline bool is_miniature(const Target& target) { return info_of(target).has_miniature_policies; }

/// The bytes of registers that a value takes.
int register_bytes(const Layout& layout);

/// The elements that one group works on. A tile always fits the target.
struct TilePolicy {
  /// The group's size, which is a multiple of the subgroup size.
  int items;
  /// At least 1. `Tiling::of` lowers it for elements that take long to compute.
  int per_item;

  int size() const { return items * per_item; }
};

/// Every policy's tile goes through here, so that it fits the target and is never empty.
TilePolicy clamped(const Target& target, int64_t items, int64_t per_item);

inline constexpr int64_t kib = 1024;

inline int64_t power_of_two_below(int64_t n) {
  return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(n)));
}

struct ReducePolicy {
  TilePolicy tile;
  /// A row shorter than this is folded by one item.
  int64_t min_row_for_a_group;
  int64_t max_groups;
  /// A group takes at least this many elements, if there are that many.
  int64_t min_chunk;
  /// The most groups whose totals the last group gathers, which saves a launch.
  int64_t max_gathered;
  /// Where items fold rows: how many items keep the device busy, and the fewest elements for each.
  int64_t busy_items;
  int64_t min_item_chunk;
  /// On a CPU: the neighbouring rows that a group folds together, and how many groups keep it busy.
  TilePolicy band = {};
  int64_t busy_bands = 64;

  /// Where teams of lanes fold rows: the size of a group, or 0 if they never do, and of a subgroup.
  int team_group = 0;
  int lanes = 1;

  int64_t tiles_per_chunk(int tile_size, int64_t rows, int64_t length) const;
  /// How many lanes fold each row, or 0 if the rows are too short, too long or too few for that.
  int team_for(int64_t rows, int64_t length) const;
};
/// `read_bytes` is the largest element that is read from memory.
ReducePolicy reduce_policy(const Target& target, const Layout& total, int64_t read_bytes,
                           bool commutes);

TilePolicy scan_policy(const Target& target, const Layout& element, int64_t size);
/// The register limit, or 0. `cost` is that of reading an element and of the operator together.
int scan_registers(const Layout& element, int64_t cost);

/// Whether an output is so large that writing it through the caches would only evict other data.
bool should_stream_output(const Target& target, int64_t bytes);

/// A launch for a kernel that loops over up to `most` elements, whose number only the device knows.
Groups looping_launch(const Target& target, int64_t most);

/// A copy of narrower rows than this treats them as one long row.
int64_t narrowest_row(const Target& target);

/// The tile's size is a power of two. `cost` is that of reading an element. Absent if a plain copy
/// is as good.
std::optional<TilePolicy> transpose_policy(const Target& target, const Layout& element,
                                           int64_t cost);

/// For `reduce_by_key`, where `run` is a key and a total. Absent if the scan and the filter are
/// better run apart.
std::optional<TilePolicy> runs_policy(const Target& target, const Layout& run);

struct FilterPolicy {
  TilePolicy tile;
  /// A tile goes through shared memory in this many parts, while the other parts stay in registers.
  int parts;
};
FilterPolicy filter_policy(const Target& target, const Layout& element, int64_t size);

struct HistogramPolicy {
  TilePolicy tile;
  /// How many copies of the bins a group keeps in shared memory; 0 if not even one fits.
  int copies;
  /// With no copies: how many bins a group can keep in its cache.
  int cache_slots;
  /// A group counts at least this many values, to amortise clearing and summing its copies.
  int64_t min_chunk;
  int64_t max_groups;

  int64_t tiles_per_group(int tile_size, int64_t size, int64_t values_per_element) const;
};
/// `capacity` is the number of counters in one copy.
/// `other_bytes` is the shared memory that the kernel needs beside its counters.
HistogramPolicy histogram_policy(const Target& target, int64_t capacity, int64_t counter_bytes,
                                 int64_t read_bytes, int64_t size, int64_t other_bytes = 0);
struct SerialHistogramPolicy {
  /// The elements that share one set of copies of the bins.
  int64_t chunk;
  int copies;
};
/// Absent on a GPU, and where vectors or atomics do better. `cost` is that of reading an element.
std::optional<SerialHistogramPolicy> serial_histogram_policy(const Target& target, int64_t bins,
                                                             int64_t size, int64_t cost,
                                                             bool adds_floats, int threads);

/// For a histogram without atomics, where `copies` counts those of one subgroup. Absent if none
/// fit.
std::optional<HistogramPolicy> ordered_histogram_policy(const Target& target, int64_t capacity,
                                                        int64_t counter_bytes, int64_t read_bytes);

}  // namespace knap::library
