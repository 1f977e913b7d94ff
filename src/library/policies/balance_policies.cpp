#include "library/policies/balance_policies.hpp"

#include <algorithm>

#include "ir/sizes.hpp"

namespace knap::library {
namespace {

/// A GPU's tile in shared memory, of at most `most` elements for each item. Their number is odd,
/// which keeps neighbouring items out of each other's banks.
std::optional<TilePolicy> odd_tile(const Target& target, int64_t bytes, int64_t most, int64_t cost,
                                   int64_t most_items) {
  const int64_t budget = std::min(target.max_shared_bytes - 3 * kib,
                                  is_short_of_shared_memory(target) ? 14 * kib : 44 * kib);
  const int64_t items = power_of_two_below(
      std::clamp<int64_t>(budget / bytes, 1, is_miniature(target) ? 64 : most_items));
  if (items < target.subgroup_size || items < 2) return std::nullopt;
  const int64_t per_item =
      std::min({is_miniature(target) ? 3 : scaled(target, TileKind::merge, most),
                budget / bytes / items, 4000 / (cost + 1)});
  return clamped(target, items, per_item - 1 + per_item % 2);
}

TilePolicy core_tile(const Target& target, int64_t bytes, int64_t budget) {
  const int64_t fitting =
      std::min(target.max_shared_bytes / 2, is_miniature(target) ? kib : budget) / bytes;
  return clamped(target, 1, std::max<int64_t>(fitting / target.subgroup_size, 2));
}

}  // namespace

// Without pointers, a narrow element of an overlaid array is updated by atomics. A CPU's vectors
// have lanes of 32 bits.
detail::Scalar small_shared_type(const Target& target, detail::Scalar narrow) {
  return features_of(target).has_pointers && !runs_on_cores(target) ? narrow : detail::Scalar::i32;
}

int search_arity(const Target& target) { return runs_on_cores(target) ? 2 : 4; }

int64_t most_tiles_that_search(const Target& target) {
  return is_miniature(target) ? 8 : runs_on_cores(target) ? 64 : 1024;
}

std::optional<TilePolicy> segment_policy(const Target& target, const Layout& value, int64_t cost,
                                         int64_t size, bool reads_heads) {
  if (runs_on_cores(target)) return core_tile(target, value.size + 4, 64 * kib);
  // Whatever is loaded beside the values takes registers too. A small array gains from the shorter
  // path through a small tile.
  const int64_t most = size < (1 << 20) ? 7 : reads_heads ? 15 : cost > 8 ? 23 : 31;
  // The heads and the group's scan need some more shared memory.
  return odd_tile(target, value.size + 1 + value.size / target.subgroup_size,
                  std::min<int64_t>(most, 128 / register_bytes(value)), cost,
                  reads_heads ? 128 : 256);
}

TilePolicy merge_tile_policy(const Target& target, const Layout& key, const Layout* value,
                             int64_t cost, int64_t size) {
  if (runs_on_cores(target))
    return core_tile(target, key.size + 4 + (value != nullptr ? value->size : 0), 64 * kib);
  const int64_t held = std::max(register_bytes(key), value != nullptr ? register_bytes(*value) : 0);
  const int64_t most = std::min<int64_t>(size < (1 << 20) ? 5 : 23, 96 / held);
  return odd_tile(target, key.size + (value != nullptr ? 4 : 0), most, cost, 256)
      .value_or(clamped(target, 2, 1));
}

int search_tree_levels(const Target& target, int64_t size, int64_t element_bytes,
                       int64_t searches) {
  if (!is_miniature(target) &&
      (size * element_bytes < 256 * kib || searches < (1 << (runs_on_cores(target) ? 18 : 20))))
    return 0;
  const auto leaves = static_cast<uint64_t>(std::max<int64_t>(std::min(size / 4, searches / 8), 1));
  return (static_cast<int>(std::bit_width(leaves)) - 1) / 3;
}

int64_t most_searches_apart(const Target& target) {
  return runs_on_cores(target) ? 0 : is_miniature(target) ? 1000 : 1 << 20;
}

FindPolicy find_policy(const Target& target, int64_t read_bytes) {
  if (runs_on_cores(target))
    return {is_miniature(target) ? 100 : 4096, clamped(target, 1, 4),
            is_miniature(target) ? 2 : 256, 0};
  if (is_miniature(target)) return {100, clamped(target, 64, 2), 1, 3};
  return {std::min<int64_t>(16 * kib * kib / read_bytes, 1 << 23),
          clamped(target, 256, std::clamp<int64_t>(64 / read_bytes, 1, 32)), 1, 1024};
}

int64_t line_chunks(const Target& target, int64_t lines, int64_t length) {
  const int64_t busy = is_miniature(target) ? 64 : runs_on_cores(target) ? 256 : 1 << 18;
  if (lines >= busy / 5) return 1;
  return std::max<int64_t>(std::min(busy / lines, length / (is_miniature(target) ? 4 : 32)), 1);
}

}  // namespace knap::library
