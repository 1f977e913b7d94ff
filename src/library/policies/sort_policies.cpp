#include "library/policies/sort_policies.hpp"

#include <algorithm>
#include <cmath>

#include "ir/sizes.hpp"
#include "ir/types.hpp"

namespace knap::library {

namespace {

/// An array below this size needs small tiles to reach every multiprocessor.
constexpr int64_t small_size = 1 << 19;
/// An array below this size mostly stays in the cache.
constexpr int64_t cached_size = 1 << 22;

bool has_values(const Layout& element) { return element.fields.size() > 1; }

/// The bytes of shared memory for an element whose key and value are kept apart.
int64_t stored_bytes(const Layout& element) {
  return element.fields.size() == 2
             ? ir::size_of(element.fields[0].type) + ir::size_of(element.fields[1].type)
             : element.size;
}

struct RadixWish {
  int items_per_digit;
  int64_t per_item;
  bool stores_digits;
  /// The shared memory that the kernel needs beside its tile.
  int64_t reserved;
  bool values_follow = false;
};

/// The largest tile that fits, up to the one that is wished for.
RadixPolicy radix_policy(const Target& target, const Layout& element, RadixWish wish) {
  const bool has_subgroups = target.subgroup_size > 1;
  const int team = has_subgroups ? target.subgroup_size : 32;
  const int64_t key_bytes = ir::size_of(element.fields[0].type);
  const int64_t element_bytes = wish.values_follow
                                    ? std::max(key_bytes, stored_bytes(element) - key_bytes)
                                    : stored_bytes(element);
  // Each team has a row of counters in shared memory, and the elements get what is left.
  const auto fitting_per_item = [&](int digits) {
    const int items = digits * wish.items_per_digit;
    const int64_t counter_bytes =
        int64_t{4} * (items / team * (has_subgroups ? 1 : 2) + 2) * digits;
    const int64_t for_collectives = int64_t{12} * items / target.subgroup_size + 256;
    return (target.max_shared_bytes - wish.reserved - counter_bytes - for_collectives) / items /
           (element_bytes + (wish.stores_digits ? 1 : 0));
  };
  auto digits = static_cast<int>(
      std::min<int64_t>({256, int64_t{8} * team, power_of_two_below(target.max_group_size)}));
  if (digits * wish.items_per_digit > target.max_group_size ||
      3 * fitting_per_item(digits) < 2 * wish.per_item)
    wish.items_per_digit = 1;
  while (fitting_per_item(digits) < std::min<int64_t>(wish.per_item, 4) && digits > team)
    digits /= 2;
  return {.tile = clamped(target, int64_t{digits} * wish.items_per_digit,
                          std::min(wish.per_item, fitting_per_item(digits))),
          .team = team,
          .digits = digits,
          .lookback_width = 1,
          .stores_digits = wish.stores_digits ? 1 : 0,
          .values_follow = wish.values_follow ? 1 : 0,
          .max_registers = 0};
}

RadixPolicy pass_policy(const Target& target, const Layout& element, detail::Scalar key,
                        int64_t size, bool stores_digits, int64_t reserved) {
  // The speed depends on the length of each digit's run of writes, so each item takes as many
  // elements as fit in its registers, and groups with values have twice the items.
  const int bytes = register_bytes(element);
  int per_item = has_values(element) ? (ir::is_float(key) && stores_digits ? 224 : 288) / bytes
                 : bytes == 8        ? 28
                 : stores_digits     ? 32
                                     : 36;
  per_item = static_cast<int>(scaled(target, TileKind::radix_sort, per_item));
  // A tile's status words stay under 15% of its bytes.
  if (size < small_size)
    per_item = std::min(per_item, std::max(12, static_cast<int>(28 / element.size)));
  if (is_miniature(target)) per_item = 3;
  const bool is_doubled =
      has_values(element) && target.max_shared_bytes >= 160 * kib && size >= cached_size;
  RadixPolicy policy =
      radix_policy(target, element, {is_doubled ? 2 : 1, per_item, stores_digits, reserved});
  const bool is_cramped = is_miniature(target) ? bytes > 8 : policy.tile.per_item < per_item;
  if (has_values(element) && is_cramped)
    policy = radix_policy(target, element, {1, per_item, true, reserved, true});
  // With few groups on a multiprocessor, nothing hides the latency of each read.
  if (size < cached_size || is_short_of_shared_memory(target)) policy.lookback_width = 4;
  // Limit registers so that a multiprocessor fits three groups of small keys, and one or two groups
  // of anything else.
  policy.max_registers = element.size > 4 ? 128 : 80;
  return policy;
}

/// With 20 tags and 12 bins for each item, their wide accesses have no bank conflicts. Absent if
/// `size` elements would need larger buckets than fit.
std::optional<BucketPolicy> bucket_policy(const Target& target, const Layout& element, int64_t size,
                                          int64_t max_buckets) {
  const int tags = is_miniature(target) ? 5 : 20;
  const int bins = is_miniature(target) ? 3 : 12;
  const auto fits = [&](int64_t items) {
    const int64_t per_item = 4 * (tags + bins + 1) + 32 / target.subgroup_size + 1;
    return items <= target.max_group_size && items * per_item + 256 <= target.max_shared_bytes;
  };
  int64_t items = is_miniature(target) ? 32 : 256;
  while (!fits(items) && items > 1) items /= 2;
  BucketPolicy policy{
      .tile = clamped(target, items, tags),
      .bins_per_item = bins,
      .max_in_bin = is_miniature(target) ? 12 : 48,
      .max_registers = ir::size_of(element.fields[0].type) == 4 && element.size <= 8 ? 64 : 0};
  while (size > policy.mean_size() * max_buckets * 17 / 16) policy.tile.items *= 2;
  return fits(policy.tile.items) ? std::optional(policy) : std::nullopt;
}

}  // namespace

RadixPolicy onesweep_policy(const Target& target, const Layout& element, detail::Scalar key,
                            int64_t size) {
  return pass_policy(target, element, key, size, ir::is_float(key) && !has_values(element), 0);
}

RadixPolicy group_sort_policy(const Target& target, const Layout& element) {
  if (is_miniature(target)) return radix_policy(target, element, {1, 2, false, 2 * kib});
  return radix_policy(
      target, element,
      {2,
       std::min<int64_t>(16, scaled(target, TileKind::radix_sort, 192 / register_bytes(element))),
       false, 2 * kib});
}

std::optional<HybridPolicy> hybrid_policy(const Target& target, const Layout& element,
                                          detail::Scalar key, int64_t size) {
  const int key_bytes = ir::size_of(key);
  // Keys that turn out not to suit it lose a dozen short launches, which must stay under a tenth of
  // the time.
  const int64_t smallest = is_miniature(target) ? 8192 : key_bytes == 8 ? 8'000'000 : 24'000'000;
  // A status word has 30 bits for a position, which includes the spare room.
  if (key_bytes < 4 || size < smallest || size >= 1 << 29) return std::nullopt;

  // Its buckets cannot shrink, and would spill from the registers that such small tiles are for.
  if (tile_percentage(target, TileKind::radix_sort) <= 25 && !is_miniature(target))
    return std::nullopt;

  constexpr int64_t table_bytes = 4 * kib;
  const RadixPolicy stable = pass_policy(target, element, key, size, true, table_bytes);
  const int digits = stable.digits;
  const std::optional<BucketPolicy> bucket =
      bucket_policy(target, element, size, int64_t{digits} * digits);
  if (digits < 32 || !bucket) return std::nullopt;
  const int64_t buckets = ir::divide_up(size, bucket->mean_size());
  const auto root = static_cast<uint64_t>(std::ceil(std::sqrt(static_cast<double>(buckets))));
  const int per_segment = std::min(digits, static_cast<int>(std::bit_ceil(root)));

  const int items =
      clamped(target, is_miniature(target) || target.max_shared_bytes < 32 * kib ? digits : 512, 1)
          .items;
  const int64_t in_a_load = 16 / key_bytes;
  const int64_t fitting =
      (target.max_shared_bytes - table_bytes - 3 * kib - 8 * items / target.subgroup_size) / items /
      (key_bytes + 1);
  const int64_t loads = std::clamp<int64_t>(
      fitting / in_a_load, 1, is_miniature(target) ? 1 : scaled(target, TileKind::radix_sort, 8));
  return HybridPolicy{
      .segments = static_cast<int>(std::min<int64_t>(digits, ir::divide_up(buckets, per_segment))),
      .buckets_per_segment = per_segment,
      .sample = is_miniature(target)
                    ? SamplePolicy{clamped(target, digits, 256 / digits), 256 / digits}
                    : SamplePolicy{clamped(target, digits, 4096 / digits), 1024 / digits},
      .counting = clamped(target, items, std::min<int64_t>(loads, 4) * in_a_load),
      .unstable = clamped(target, items, loads * in_a_load),
      .unstable_registers = 64,
      .stable = stable,
      .bucket = *bucket,
      .hard_bucket =
          is_miniature(target)
              ? group_sort_policy(target, element)
              : radix_policy(target, element,
                             {1, scaled(target, TileKind::radix_sort, 24), false, 2 * kib}),
      .fallback = onesweep_policy(target, element, key, size)};
}

std::optional<MergePolicy> merge_policy(const Target& target, const Layout& element, int64_t cost,
                                        int64_t size) {
  if (runs_on_cores(target)) return std::nullopt;
  // An item's own sort makes a number of comparisons that is quadratic in its elements.
  const auto affordable = static_cast<int64_t>(std::sqrt(8000.0 / static_cast<double>(cost + 1)));
  const int64_t most = is_miniature(target)                ? 3
                       : size < small_size                 ? 7
                       : is_short_of_shared_memory(target) ? 11
                                                           : 23;
  int64_t per_item =
      std::min({most, scaled(target, TileKind::merge, 112 / register_bytes(element)), affordable});
  // An odd count keeps neighbouring items out of each other's banks.
  per_item = std::max<int64_t>(per_item - 1 + per_item % 2, 1);
  const auto fitting = [&](int64_t items) {
    const int64_t in_shared =
        (target.max_shared_bytes - 256) / (per_item * element.size + 4 + 8 / target.subgroup_size);
    return power_of_two_below(std::min({items, in_shared, int64_t{target.max_group_size}}));
  };
  if (fitting(256) < std::max(32, target.subgroup_size)) return std::nullopt;
  const auto tile = [&](int64_t items) { return clamped(target, fitting(items), per_item); };
  if (is_miniature(target)) return MergePolicy{tile(128), tile(64), 4, size < 4096};
  return MergePolicy{.sort = tile(register_bytes(element) <= 8 ? 1024 : 512),
                     .merge = tile(256),
                     .arity = cost > 100 ? 2 : 4,
                     .fuses_search = size < cached_size};
}

int64_t radix_chunk_policy(const Target& target, int64_t size) {
  return std::clamp<int64_t>(ir::divide_up(size, 64), is_miniature(target) ? 1000 : 1 << 14,
                             1 << 30);
}

// Most floats share a few exponents, so they need finer cells.
int radix_cell_bits(const Target& target, detail::Scalar key) {
  return ir::is_float(key) && target.max_shared_bytes >= 128 * kib ? 16 : 12;
}

int64_t cached_sort_policy(const Target& target) { return is_miniature(target) ? 2000 : 1 << 16; }

// The network has a copy of the comparison for each pair of elements.
int first_run_policy(const Layout& element, int64_t comparison_cost) {
  const int64_t per_pair = comparison_cost + 2 * std::ssize(element.fields);
  int length = 16;
  while (length > 1 && per_pair * length * length > 4000) length /= 2;
  return length;
}

RowSortPolicy row_sort_policy(const Target& target, const Layout& element, int64_t cost,
                              int64_t size) {
  if (const std::optional<MergePolicy> tiled = merge_policy(target, element, cost, size)) {
    // The rows take some more shared memory for each item.
    TilePolicy tile = tiled->merge;
    while (tile.items * (tile.per_item * element.size + 16) + 256 > target.max_shared_bytes)
      tile.items /= 2;
    if (tile.items >= std::max(32, target.subgroup_size)) return {tile, false};
  }
  const int64_t bytes =
      std::min(target.max_shared_bytes / 2 - 128, is_miniature(target) ? kib / 2 : 32 * kib);
  return {{1, static_cast<int>(std::max<int64_t>(bytes / element.size, 2))}, true};
}

int64_t piece_groups(const Target& target) {
  return is_miniature(target) ? 3 : runs_on_cores(target) ? 256 : 4096;
}

bool sorts_rows_in_cache(const Target& target, int64_t key_bytes, int64_t length) {
  return runs_on_cores(target) && key_bytes >= 4 && length >= 32 &&
         length <= cached_sort_policy(target);
}

int64_t shortest_row_sorted_alone(const Target& target) {
  return is_miniature(target) ? 2000 : runs_on_cores(target) ? 1 << 12 : 1 << 21;
}

std::pair<TilePolicy, int64_t> long_select_policy(const Target& target, int64_t length) {
  const TilePolicy tile =
      clamped(target,
              is_miniature(target)
                  ? 64
                  : std::min<int64_t>(512, power_of_two_below(target.max_shared_bytes / 96)),
              is_miniature(target) ? 2 : 8);
  const int64_t tiles =
      ir::divide_up(ir::divide_up(length, tile.size()), is_miniature(target) ? 5 : 512);
  return {tile, std::clamp<int64_t>(tiles, 1, (1 << 30) / tile.size()) * tile.size()};
}

SelectPolicy select_policy(const Target& target, int64_t key_bytes, int64_t rows, int64_t length,
                           int64_t k) {
  const int64_t chunk = power_of_two_below(
      static_cast<int64_t>(std::sqrt(2.0 * static_cast<double>(length) / static_cast<double>(k))));
  if (runs_on_cores(target))
    return {{}, length >= 64 * k ? chunk : 0, length < 16 || 3 * k > length};
  const int64_t per_item = is_miniature(target) ? 2 : 64 / std::max<int64_t>(key_bytes, 4);
  const auto tile_of = [&](int64_t items) {
    return clamped(target, power_of_two_below(std::min<int64_t>(items, target.max_group_size)),
                   per_item);
  };
  TilePolicy tile = tile_of(is_miniature(target) ? 64 : 1024);
  const int64_t largest = tile.size();
  for (const int64_t items : {256, 64, 32}) {
    if (length <= tile_of(items).size() && tile_of(items).size() < tile.size())
      tile = tile_of(items);
  }
  const bool is_long = length > largest;
  // Many groups select from one row of middling length sooner than they could narrow it twice.
  const bool is_middling = rows == 1 && length < (is_miniature(target) ? 2000 : 1 << 22) &&
                           std::max(k * chunk, length / std::max<int64_t>(chunk, 1)) > largest;
  const bool narrows = !is_middling && (length >= 64 * k ? is_long || rows * length >= (1 << 20)
                                                         : is_long && rows > 1 && 4 * k <= largest);
  return {tile, narrows ? chunk : 0,
          length <= (is_miniature(target) ? 8 : 64) || 2 * k > length ||
              (rows > 1 && is_long && 4 * k > largest)};
}

int merge_segment_policy(const Target& target) {
  return runs_on_cores(target) && !is_miniature(target) ? 4096 : 32;
}

}  // namespace knap::library
