#include "library/policies/policies.hpp"

#include <algorithm>
#include <bit>

#include "ir/sizes.hpp"
#include "ir/types.hpp"

namespace knap::library {
namespace {

constexpr int64_t kib = 1024;

bool is_cpu(const Target& target) { return architecture_of(target) == Architecture::cpu; }

/// Every policy's tile goes through here, so that it fits the target and is never empty.
TilePolicy clamped(const Target& target, int64_t items, int64_t per_item) {
  const int lanes = target.subgroup_size;
  const auto subgroups = static_cast<int>(
      std::max<int64_t>(std::min<int64_t>(items, target.max_group_size) / lanes, 1));
  return {subgroups * lanes, static_cast<int>(std::max<int64_t>(per_item, 1))};
}

/// A chunk that stays in one core's cache. Long chunks stream a sixth faster, but a small array
/// needs short ones to reach every core.
TilePolicy cache_chunk(const Target& target, const Layout& element, int64_t size) {
  const int64_t bytes = size >= 32 * kib * kib / element.size ? 256 * kib : 64 * kib;
  return clamped(target, 1, bytes / element.size / target.subgroup_size);
}

int64_t power_of_two_below(int64_t n) {
  return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(n)));
}

}  // namespace

Architecture architecture_of(const Target& target) {
  if (execution_of(target) != Execution::gpu) return Architecture::cpu;
  return target.dialect == Dialect::glsl ? Architecture::vulkan_gpu : Architecture::gpu;
}

int register_bytes(const Layout& layout) {
  int bytes = 0;
  for (const detail::Field& field : layout.fields) bytes += std::max(ir::size_of(field.type), 4);
  return bytes;
}

ReducePolicy reduce_policy(const Target& target, const Layout& total, int64_t read_bytes,
                           bool commutes) {
  const int bytes = register_bytes(total);
  ReducePolicy policy{.tile = {}, .min_row_for_a_group = 64, .max_groups = 8192, .min_chunk = 0};
  if (is_cpu(target)) {
    // A larger tile is read out of order, which can halve the speed of the CPU's prefetcher.
    policy.tile = clamped(target, 1, commutes ? 8 / bytes : 1);
    policy.min_chunk = 1 << 15;
  } else {
    policy.tile =
        clamped(target, 512, 64 / std::max<int64_t>({read_bytes, 2, bytes > 8 ? bytes : 0}));
  }
  return policy;
}

// Tiles of 48 to 72 KiB. Floats take the largest, because their look-back is the slowest. Without
// look-back, small tiles are as fast and compile sooner.
TilePolicy scan_policy(const Target& target, const Layout& element, int64_t size) {
  if (is_cpu(target)) return cache_chunk(target, element, size);
  const int bytes = register_bytes(element);
  const bool is_one_float = bytes == 4 && ir::is_float(element.fields[0].type);
  const int per_item = !can_look_back(target) ? 64 / bytes : bytes == 4 ? 48 : 256 / bytes;
  return clamped(target, is_one_float ? 384 : 256, per_item);
}

// Copies gain 40%. A scan does not gain, because its prefetches already overlap the reads of its
// output with those of its input.
bool should_stream_output(const Target& target, int64_t bytes) {
  return is_cpu(target) && bytes >= 64 * kib * kib;
}

FilterPolicy filter_policy(const Target& target, const Layout& element, int64_t size) {
  if (is_cpu(target)) return {cache_chunk(target, element, size), 1};
  constexpr int64_t for_collectives = 2 * kib;
  constexpr int64_t flags_in_a_word = 32;
  const int64_t budget_bytes = std::min(target.max_shared_bytes - for_collectives,
                                        features_of(target).groups_progress ? 32 * kib : 16 * kib);
  const int64_t items =
      power_of_two_below(std::clamp<int64_t>(budget_bytes / element.size, 1, 256));
  const int64_t bytes = std::max<int64_t>(element.size, register_bytes(element));
  return {clamped(target, items, std::min(budget_bytes / items / bytes, flags_in_a_word)),
          architecture_of(target) == Architecture::vulkan_gpu ? 4 : 1};
}

// A copy of the bins for each lane avoids bank conflicts in shared memory.
HistogramPolicy histogram_policy(const Target& target, int64_t capacity, int64_t counter_bytes,
                                 int64_t read_bytes, int64_t size) {
  const bool is_short = !is_cpu(target) && size < (1 << 24);
  const int64_t budget_bytes = std::min(target.max_shared_bytes, is_short ? 32 * kib : 128 * kib);
  const int64_t max_copies = is_cpu(target) ? 4 : target.subgroup_size;
  const auto copies = static_cast<int>(
      power_of_two_below(std::min(budget_bytes / (capacity * counter_bytes), max_copies)));
  const int64_t counters = copies * capacity;
  constexpr int64_t max_groups = 4096;
  if (is_cpu(target))
    return {clamped(target, 1, 1), copies, std::max<int64_t>(4 * counters, 1 << 16), max_groups};
  return {clamped(target, std::clamp<int64_t>(counters / 32, 256, 1024), 64 / read_bytes), copies,
          counters, max_groups};
}

OnesweepPolicy onesweep_policy(const Target& target, const Layout& element, detail::Scalar key,
                               int64_t size) {
  const bool is_vulkan = architecture_of(target) == Architecture::vulkan_gpu;
  const bool has_values = element.fields.size() > 1;
  const int bytes = register_bytes(element);

  // Each item takes as many elements as fit in its registers.
  int per_item = 28;
  if (ir::is_float(key)) per_item = 24;
  if (bytes == 8) per_item = 20;
  if (has_values) per_item = 256 / bytes;
  if (is_vulkan) per_item = 36;  // few groups fit a multiprocessor, so there are registers to spare
  if (!can_look_back(target)) per_item = std::min(per_item, 16);

  // The speed for key-value pairs depends on the length of each digit's run of writes, so their
  // groups have twice the items.
  const bool is_doubled = has_values && target.max_shared_bytes >= 160 * kib && size > (1 << 22);
  const auto items_for = [&](int digits) { return is_doubled ? 2 * digits : digits; };
  // Each subgroup has a row of counters in shared memory, and the elements get what is left.
  const auto fitting_per_item = [&](int digits) {
    const int64_t counter_bytes =
        int64_t{4} * (items_for(digits) / target.subgroup_size + 3) * digits;
    return (target.max_shared_bytes - counter_bytes) / items_for(digits) / element.size;
  };
  auto digits = static_cast<int>(
      std::min<int64_t>({256, int64_t{8} * target.subgroup_size,
                         power_of_two_below(target.max_group_size / items_for(1))}));
  while (fitting_per_item(digits) < 1 && digits > target.subgroup_size) digits /= 2;

  return {.tile = clamped(target, items_for(digits),
                          std::min<int64_t>(per_item, fitting_per_item(digits))),
          .digits = digits,
          // With few groups on a multiprocessor, nothing hides the latency of each read.
          .lookback_width = is_vulkan ? 4 : 1,
          // Limit registers so that a multiprocessor fits three groups of small keys, and one or
          // two groups of anything else.
          .max_registers = element.size > 4 ? 128 : 80};
}

int64_t radix_chunk_policy(const Target& target, int64_t size) {
  const int64_t chunks = is_cpu(target) ? 64 : 1 << 16;
  return std::clamp<int64_t>(ir::divide_up(size, chunks), 1 << 14, 1 << 30);
}

int merge_segment_policy(const Target& target) { return is_cpu(target) ? 4096 : 32; }

}  // namespace knap::library
