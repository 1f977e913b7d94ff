// Tuning policies: the tile sizes and other constants that each algorithm uses on each kind of
// device. None of them changes a result, except the rounding of float sums outside
// `Math::reproducible`. The constants of that mode are in fixed_order.cpp, and must never change.
#pragma once

#include "knap/detail/layout.hpp"
#include "target/target_info.hpp"

namespace knap::library {

using detail::Layout;

enum class Architecture : uint8_t {
  cpu,
  gpu,         ///< through CUDA, OpenCL or Metal; measured on an H100
  vulkan_gpu,  ///< a multiprocessor has little more shared memory than two groups may ask for
};
Architecture architecture_of(const Target& target);

/// Whether the target can run single-pass algorithms; see group/lookback.hpp.
inline bool can_look_back(const Target& target) {
  return features_of(target).groups_progress && target.has_64_bit_atomics;
}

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

struct ReducePolicy {
  TilePolicy tile;
  /// A row shorter than this is folded by one item.
  int64_t min_row_for_a_group;
  int64_t max_groups;
  /// A group takes at least this many elements, if there are that many.
  int64_t min_chunk;
};
/// `read_bytes` is the largest element that is read from memory.
ReducePolicy reduce_policy(const Target& target, const Layout& total, int64_t read_bytes,
                           bool commutes);

TilePolicy scan_policy(const Target& target, const Layout& element, int64_t size);

/// Whether an output is so large that writing it through the caches would only evict other data.
bool should_stream_output(const Target& target, int64_t bytes);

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
  /// A group counts at least this many values, to amortise clearing and summing its copies.
  int64_t min_chunk;
  int64_t max_groups;
};
/// `capacity` is the number of counters in one copy.
HistogramPolicy histogram_policy(const Target& target, int64_t capacity, int64_t counter_bytes,
                                 int64_t read_bytes, int64_t size);

struct OnesweepPolicy {
  TilePolicy tile;
  /// The radix: how many values a digit can have.
  int digits;
  /// How many earlier tiles each step of the look-back reads.
  int lookback_width;
  int max_registers;
};
/// An element is a key, optionally followed by a value.
OnesweepPolicy onesweep_policy(const Target& target, const Layout& element, detail::Scalar key,
                               int64_t size);

/// How many elements one item of the chunked radix sort counts and moves.
int64_t radix_chunk_policy(const Target& target, int64_t size);

/// How many elements one item of the merge sort writes.
int merge_segment_policy(const Target& target);

}  // namespace knap::library
