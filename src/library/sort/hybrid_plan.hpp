// What the kernels of the hybrid sort share. hybrid_sort.cpp describes the method.
#pragma once

#include "library/graph/kernel_plan.hpp"
#include "library/sort/sort.hpp"

namespace knap::library {

/// How the keys are split. The device decides, and the kernels of the other methods return at once.
enum class Method : uint8_t { onesweep, unstable, stable };

/// The words of `HybridPlan::state`. No kernel both reads and changes a word, except by atomics.
enum StateWord : uint8_t {
  /// The `Method` that was used in the end. It is first, so that it is Onesweep's `is_sorted`.
  final_method,
  first_method,
  /// Some key is -0.0 or a NaN.
  has_special_keys,
  has_overflowed,

  hard_buckets,

  // Findings about the sample.
  is_unsuitable,
  collisions,
  fullest_bucket,
  alike_neighbours,
  state_words
};

inline Var<uint32_t>& word(const Array& state, StateWord which) {
  return state.at<uint32_t>(int{which});
}
inline uint32_t code_of(Method method) { return static_cast<uint32_t>(method); }
inline Var<bool> is_method(const Var<uint32_t>& code, Method method) {
  return code == code_of(method);
}

/// Segments start on multiples of this many elements.
inline constexpr int room_unit = 32;

/// The sizes and the small arrays of one sort. The arrays hold `uint32_t`s that start as zeros.
struct HybridPlan {
  HybridPlan(const ArrayCall& array_call, const HostArray& elements, RadixKey radix_key,
             const HybridPolicy& hybrid);

  const ArrayCall& call;
  RadixKey key;
  HybridPolicy policy;
  int64_t size;
  int64_t samples;
  /// The most elements that the segments' rooms may have together, and that one may have.
  int64_t capacity;
  int64_t max_room;

  /// The array that is being sorted, and the array of `capacity` elements that holds the segments.
  DoubleBuffer buffers;
  /// The stored `BucketMap`, which is an array of keys.
  HostArray map;
  HostArray table;
  HostArray state;
  /// Where each segment's room starts, in `room_unit`s, and where the last ends.
  HostArray rooms;
  /// Where each segment's keys end.
  HostArray segment_cursors;
  /// First each bucket's size, and then the cursor for its next key.
  HostArray bucket_cursors;
  /// Where each bucket starts, and where the last ends.
  HostArray bucket_starts;
  HostArray hard_list;
  HostArray cell_counts;
  HostArray segment_counts;
  HostArray onesweep_counters;
  HostArray tile_status;
};

/// Samples the keys, and fills in the map, the rooms and the `first_method`.
void plan_from_sample(const HybridPlan& plan);

/// Sorts each bucket of `buffers.from` in place, unless the `final_method` is Onesweep.
void sort_buckets(const HybridPlan& plan);

}  // namespace knap::library
