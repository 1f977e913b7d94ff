// The tuning policies of the sorts.
#pragma once

#include <array>
#include <optional>

#include "library/policies/policies.hpp"

namespace knap::library {

// In these policies, an element is a key, optionally followed by a value.

/// For a `RadixTile`.
struct RadixPolicy {
  TilePolicy tile;
  /// How many items rank their keys together.
  int team;
  /// The radix: how many values a digit can have. It is at most the group's size.
  int digits;
  /// How many earlier tiles each step of the look-back reads.
  int lookback_width;
  /// Whether a digit is moved with its key, instead of being computed again.
  int stores_digits;
  /// Whether the values go through shared memory after the keys, so that a larger tile fits.
  int values_follow;
  int max_registers;
};
RadixPolicy onesweep_policy(const Target& target, const Layout& element, detail::Scalar key,
                            int64_t size);
/// For an array that one group sorts alone.
RadixPolicy group_sort_policy(const Target& target, const Layout& element);

/// For the kernel that sorts one bucket by counting it into bins.
struct BucketPolicy {
  TilePolicy tile;
  int bins_per_item;
  /// A bucket with a fuller bin than this is left to the radix sort.
  int max_in_bin;

  int max_registers;

  /// A bucket may be a quarter larger than this.
  int64_t mean_size() const { return tile.size() * 4 / 5; }
};

/// For the kernels that study a sample of the keys.
struct SamplePolicy {
  /// One tile of samples is taken for each segment.
  TilePolicy tile;
  int cells_per_item;

  int cells() const { return tile.items * cells_per_item; }
};

struct HybridPolicy {
  /// The keys are split into segments, and each segment into buckets. Neither count is above the
  /// radix, and the second is a power of two.
  int segments;
  int buckets_per_segment;
  SamplePolicy sample;
  TilePolicy counting;
  /// For the passes that need not be stable.
  TilePolicy unstable;
  int unstable_registers;
  RadixPolicy stable;
  BucketPolicy bucket;
  RadixPolicy hard_bucket;
  RadixPolicy fallback;

  int buckets() const { return segments * buckets_per_segment; }
};
/// Absent if the array is too small to gain from the hybrid sort, or too large for it.
std::optional<HybridPolicy> hybrid_policy(const Target& target, const Layout& element,
                                          detail::Scalar key, int64_t size);

struct MergePolicy {
  /// For the kernel that sorts whole tiles, and for the kernel that merges them. The first has the
  /// second's elements per item, and its items times a power of two.
  TilePolicy sort;
  TilePolicy merge;
  /// How many parts each step of a search along the merge path cuts its range into.
  int arity;
  /// Whether each merging group searches for its own inputs, which saves a launch for each pass.
  bool fuses_search;
};
/// `cost` is that of the comparison. Absent on a CPU, and for elements too large for a tile.
std::optional<MergePolicy> merge_policy(const Target& target, const Layout& element, int64_t cost,
                                        int64_t size);

struct RowSortPolicy {
  TilePolicy tile;
  /// Whether one item sorts a tile alone.
  bool is_serial;
};
RowSortPolicy row_sort_policy(const Target& target, const Layout& element, int64_t cost,
                              int64_t size);
/// How many groups take turns at the pieces of long rows.
int64_t piece_groups(const Target& target);
/// Whether rows of numbers that all have this length go to one core each, for a radix sort.
bool sorts_rows_in_cache(const Target& target, int64_t key_bytes, int64_t length);
/// Other rows of numbers that are this long get a radix sort each.
int64_t shortest_row_sorted_alone(const Target& target);

struct SelectPolicy {
  /// For a row that one group of a GPU selects from. It is the largest if the row does not fit any.
  TilePolicy tile;
  /// If not 0, the row is first narrowed down to its best chunks of this size.
  int64_t chunk;
  /// Whether sorting everything is as fast.
  bool sorts;
};
/// For choosing `k` keys of `key_bytes` from each of `rows` rows.
SelectPolicy select_policy(const Target& target, int64_t key_bytes, int64_t rows, int64_t length,
                           int64_t k);

/// For a select from one long row by many groups of a GPU: a group's tile, and the length of its
/// chunk.
std::pair<TilePolicy, int64_t> long_select_policy(const Target& target, int64_t length);

/// One size from each range in which the policies above stay the same, up to 2^28 elements.
inline constexpr std::array<int64_t, 5> sort_size_classes{2, 1 << 18, 1 << 20, 5 << 20, 1 << 25};

/// How many elements one item of the chunked radix sort counts and moves.
int64_t radix_chunk_policy(const Target& target, int64_t size);
/// The chunked radix sort fits its buckets to a histogram with this many bits.
int radix_cell_bits(const Target& target, detail::Scalar key);
/// The most elements that one core sorts alone.
int64_t cached_sort_policy(const Target& target);

/// How many elements one item of the merge sort without tiles writes.
int merge_segment_policy(const Target& target);
/// How many elements an item sorts in registers before the merging starts.
int first_run_policy(const Layout& element, int64_t comparison_cost);

}  // namespace knap::library
