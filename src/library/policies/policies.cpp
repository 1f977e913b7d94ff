#include "library/policies/policies.hpp"

#include <algorithm>
#include <bit>

#include "ir/sizes.hpp"
#include "ir/types.hpp"

namespace knap::library {
namespace {

/// A chunk that stays in one core's cache. Long chunks stream a sixth faster, but a small array
/// needs short ones to reach every core.
TilePolicy cache_chunk(const Target& target, const Layout& element, int64_t size) {
  const int64_t bytes = size >= 32 * kib * kib / element.size ? 256 * kib : 64 * kib;
  return clamped(target, 1, bytes / element.size / target.subgroup_size);
}

}  // namespace

bool is_short_of_shared_memory(const Target& target) {
  return target.dialect == Dialect::glsl && info_of(target).vendor == Vendor::nvidia;
}

// Generous, because giving up costs a second pass. The bound has not been tuned.
int most_polls(const Target& target) { return is_miniature(target) ? 12 : 256; }

TilePolicy clamped(const Target& target, int64_t items, int64_t per_item) {
  const int lanes = target.subgroup_size;
  const auto subgroups = static_cast<int>(
      std::max<int64_t>(std::min<int64_t>(items, target.max_group_size) / lanes, 1));
  return {subgroups * lanes, static_cast<int>(std::max<int64_t>(per_item, 1))};
}

int register_bytes(const Layout& layout) {
  int bytes = 0;
  for (const detail::Field& field : layout.fields) bytes += std::max(ir::size_of(field.type), 4);
  return bytes;
}

ReducePolicy reduce_policy(const Target& target, const Layout& total, int64_t read_bytes,
                           bool commutes) {
  const int bytes = register_bytes(total);
  ReducePolicy policy{.tile = {},
                      .min_row_for_a_group = 64,
                      .max_groups = 8192,
                      .min_chunk = 0,
                      .max_gathered = 0,
                      .busy_items = 1 << 20,
                      .min_item_chunk = is_miniature(target) ? 8 : 128};
  if (runs_on_cores(target)) {
    // A larger tile is read out of order, which can halve the speed of the CPU's prefetcher.
    policy.tile = clamped(target, 1, commutes ? 8 / bytes : 1);
    policy.min_chunk = 1 << 15;
    policy.band =
        clamped(target, 1, is_miniature(target) ? 3 : 16 * kib / bytes / target.subgroup_size);
  } else {
    policy.tile = clamped(target, 512,
                          scaled(target, TileKind::reduce,
                                 64 / std::max<int64_t>({read_bytes, 2, bytes > 8 ? bytes : 0})));
    if (groups_may_wait(target)) policy.max_gathered = 2048;
    policy.lanes = target.subgroup_size;
    if (commutes && policy.lanes >= 4) policy.team_group = clamped(target, 256, 1).items;
  }
  return policy;
}

int ReducePolicy::team_for(int64_t rows, int64_t length) const {
  if (team_group == 0 || rows == 1 || length < 20 || length > (rows < 4096 ? 256 : 4096)) return 0;
  return std::min(length <= 32 ? 4 : length < 200 ? 8 : 32, lanes);
}

int64_t ReducePolicy::tiles_per_chunk(int tile_size, int64_t rows, int64_t length) const {
  const int64_t tiles = ir::divide_up(length, tile_size);
  // One group folds two tiles faster than two groups could combine their totals.
  const int64_t fewest = std::max<int64_t>(tiles == 2 ? 2 : 1, min_chunk / tile_size);
  return std::max(fewest, ir::divide_up(tiles, ir::divide_up(max_groups, rows)));
}

// Tiles of 48 to 72 KiB. Floats take the largest, because their look-back is the slowest.
TilePolicy scan_policy(const Target& target, const Layout& element, int64_t size) {
  if (runs_on_cores(target)) return cache_chunk(target, element, size);
  const int bytes = register_bytes(element);
  const bool is_one_float = bytes == 4 && ir::is_float(element.fields[0].type);
  const int64_t per_item = scaled(target, TileKind::scan, bytes == 4 ? 48 : 256 / bytes);
  return clamped(target, is_one_float ? 384 : 256, per_item);
}

// Three groups then fit a multiprocessor, where an exclusive scan would otherwise leave room for
// two.
int scan_registers(const Layout& element, int64_t cost) {
  return register_bytes(element) == 4 && cost <= 12 ? 80 : 0;
}

// Copies gain 40%. A scan does not gain, because its prefetches already overlap the reads of its
// output with those of its input.
bool should_stream_output(const Target& target, int64_t bytes) {
  return runs_on_cores(target) && bytes >= 64 * kib * kib;
}

Groups looping_launch(const Target& target, int64_t most) {
  const int items = clamped(target, runs_on_cores(target) ? 1 : 256, 1).items;
  const int64_t groups = ir::divide_up(most, runs_on_cores(target) ? 1024 : items);
  return {std::min<int64_t>(groups, is_miniature(target)    ? 3
                                    : runs_on_cores(target) ? 256
                                                            : 2048),
          items};
}

int64_t narrowest_row(const Target& target) { return runs_on_cores(target) ? 0 : 1024; }

std::optional<TilePolicy> transpose_policy(const Target& target, const Layout& element,
                                           int64_t cost) {
  if (runs_on_cores(target)) {
    const int64_t elements =
        std::min(target.max_shared_bytes / 2, is_miniature(target) ? kib : 64 * kib) / element.size;
    if (elements < 4 * int64_t{target.subgroup_size}) return std::nullopt;
    return clamped(target, 1, power_of_two_below(elements / target.subgroup_size));
  }
  const int64_t items = power_of_two_below(std::min(512, target.max_group_size));
  const int64_t fitting =
      std::min(target.max_shared_bytes, 48 * kib) * 2 / 3 / items / element.size;
  const int64_t per_item = std::min<int64_t>(
      {fitting, is_miniature(target) ? 1 : std::max<int64_t>(8, 16 / element.size),
       6000 / (cost + 1)});
  if (per_item < 1) return std::nullopt;
  return clamped(target, items, power_of_two_below(per_item));
}

std::optional<TilePolicy> runs_policy(const Target& target, const Layout& run) {
  if (runs_on_cores(target)) {
    const int64_t elements =
        std::min(target.max_shared_bytes / 2, is_miniature(target) ? 2 * kib : 128 * kib) /
        run.size;
    if (elements < target.subgroup_size) return std::nullopt;
    return clamped(target, 1, elements / target.subgroup_size);
  }
  const int fitting_runs = (is_short_of_shared_memory(target) ? 160 : 192) / register_bytes(run);
  const int64_t per_item =
      is_miniature(target)
          ? 2
          : power_of_two_below(std::min(scaled(target, TileKind::runs, std::min(16, fitting_runs)),
                                        int64_t{fitting_runs}));
  // Each field has two padded arrays, which share memory with those of some field.
  int widest = 0;
  for (const detail::Field& field : run.fields) widest = std::max(widest, ir::size_of(field.type));
  const int64_t bytes = std::min<int64_t>(2 * run.size, std::ssize(run.fields) * widest);
  const int64_t fitting = (target.max_shared_bytes - 2 * kib) /
                          ((per_item + 4) * bytes + 4 * run.size / target.subgroup_size + 1);
  if (per_item < 1 || fitting < std::max(64, 2 * target.subgroup_size)) return std::nullopt;
  return clamped(target, power_of_two_below(std::min<int64_t>(256, fitting)), per_item);
}

FilterPolicy filter_policy(const Target& target, const Layout& element, int64_t size) {
  if (runs_on_cores(target)) return {cache_chunk(target, element, size), 1};
  constexpr int64_t for_collectives = 2 * kib;
  constexpr int64_t flags_in_a_word = 32;
  const int64_t budget_bytes = std::min(target.max_shared_bytes - for_collectives,
                                        scaled(target, TileKind::filter, 32 * kib));
  const int64_t items =
      power_of_two_below(std::clamp<int64_t>(budget_bytes / element.size, 1, 256));
  const int64_t bytes = std::max<int64_t>(element.size, register_bytes(element));
  return {clamped(target, items, std::min(budget_bytes / items / bytes, flags_in_a_word)),
          is_short_of_shared_memory(target) ? 4 : 1};
}

// A copy of the bins for each lane avoids bank conflicts in shared memory.
HistogramPolicy histogram_policy(const Target& target, int64_t capacity, int64_t counter_bytes,
                                 int64_t read_bytes, int64_t size, int64_t other_bytes) {
  const bool is_short = !runs_on_cores(target) && size < (1 << 24);
  const int64_t budget_bytes =
      std::min(target.max_shared_bytes - other_bytes, is_short ? 32 * kib : 128 * kib);
  const bool is_cramped = is_short_of_shared_memory(target) && !is_short;
  const int64_t max_copies =
      runs_on_cores(target) ? 4
      : is_cramped
          ? std::clamp<int64_t>(16 * kib / (capacity * counter_bytes), 1, target.subgroup_size)
          : target.subgroup_size;
  const auto copies = static_cast<int>(
      power_of_two_below(std::min(budget_bytes / (capacity * counter_bytes), max_copies)));
  const int64_t counters = copies * capacity;
  constexpr int64_t max_groups = 4096;
  if (runs_on_cores(target))
    return {clamped(target, 1, 1), copies, 0, std::max<int64_t>(4 * counters, 1 << 16), max_groups};
  const bool has_cache = copies == 0 && capacity <= int64_t{1} << 31;
  const int64_t cache_bytes =
      is_miniature(target) ? kib : std::min(target.max_shared_bytes, 32 * kib);
  const int64_t slots = has_cache ? power_of_two_below(cache_bytes / (4 + counter_bytes)) : 0;
  const int64_t items = is_cramped  ? 1024
                        : has_cache ? 512
                                    : std::clamp<int64_t>(counters / 32, 256, 1024);
  return {clamped(target, items, (has_cache ? 32 : 64) / read_bytes), copies,
          static_cast<int>(slots),
          std::max(counters + slots, is_short ? 0 : std::min(3 * counters, 48 * kib)), max_groups};
}

std::optional<HistogramPolicy> ordered_histogram_policy(const Target& target, int64_t capacity,
                                                        int64_t counter_bytes, int64_t read_bytes) {
  const int64_t items = runs_on_cores(target)
                            ? target.subgroup_size
                            : power_of_two_below(std::min(256, target.max_group_size));
  const int64_t subgroups = std::max<int64_t>(items / target.subgroup_size, 1);
  const auto copies_in = [&](int64_t bytes) {
    return std::min<int64_t>(
        std::min(target.max_shared_bytes, bytes) / (subgroups * capacity * counter_bytes),
        target.subgroup_size);
  };
  // Lanes that take turns cost less than a multiprocessor with a single group.
  const int64_t copies =
      std::max<int64_t>(copies_in(is_miniature(target) ? 8 * kib : 64 * kib),
                        std::min<int64_t>(copies_in(is_miniature(target) ? 0 : 128 * kib), 1));
  if (copies == 0) return std::nullopt;
  return HistogramPolicy{
      clamped(target, items, runs_on_cores(target) ? 1 : std::min<int64_t>(16, 64 / read_bytes)),
      static_cast<int>(power_of_two_below(copies)), 0,
      std::max<int64_t>(128 * capacity, runs_on_cores(target) ? 1 << 16 : 0), 4096};
}

std::optional<SerialHistogramPolicy> serial_histogram_policy(const Target& target, int64_t bins,
                                                             int64_t size, int64_t cost,
                                                             bool adds_floats, int threads) {
  const bool are_few = bins <= 2048;
  // Clearing and adding up a chunk's bins must cost little beside counting. The rounding of floats
  // must not depend on the threads.
  const int64_t most_chunks = are_few || adds_floats ? 512 : 2 * threads;
  const int64_t chunk = std::max(
      {is_miniature(target) ? 500 : int64_t{1} << 16, 4 * bins, ir::divide_up(size, most_chunks)});
  const bool gains_from_vectors = are_few && cost > 24;
  const bool gains_from_atomics = !adds_floats && bins > (1 << 20) && size < 2 * chunk;
  if (!runs_on_cores(target) || gains_from_vectors || gains_from_atomics) return std::nullopt;
  return SerialHistogramPolicy{chunk, are_few ? 4 : 1};
}

// A group's counters have 32 bits.
int64_t HistogramPolicy::tiles_per_group(int tile_size, int64_t size,
                                         int64_t values_per_element) const {
  const int64_t fewest =
      std::max<int64_t>(ir::divide_up(min_chunk, tile_size * values_per_element), 1);
  return std::clamp<int64_t>(ir::divide_up(size, tile_size * max_groups), fewest,
                             (1 << 28) / tile_size);
}

}  // namespace knap::library
