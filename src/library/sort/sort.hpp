// The sorts that `sort` chooses between.
#pragma once

#include "library/graph/array_call.hpp"
#include "library/policies/sort_policies.hpp"
#include "library/sort/order.hpp"

namespace knap::library {

/// Two arrays that take turns as source and destination. An element is a key, optionally followed
/// by a value.
struct DoubleBuffer {
  HostArray from;
  HostArray to;

  void swap() { from.swap(to); }
};

Var<int> digit_of(ScalarRef bits, RadixKey key, const Var<int>& shift, int digits);
/// An exclusive prefix sum, in place.
void exclusive_sum(const ArrayCall& call, const HostArray& counts);
/// The keys of an array whose keys are numbers.
inline HostArray keys_of(const HostArray& elements) {
  return elements->kind().is_memory ? elements : elements->inputs[0];
}
/// Absent unless the keys are numbers in memory, in one of their own two orders.
std::optional<RadixKey> radix_key_of(const HostArray& keys, const detail::Order& order);
/// The elements that a radix sort moves: the bits of such keys, and any values.
HostArray radix_elements(const ArrayCall& call, const HostArray& keys, const HostArray& values);
/// A new array with the same arrangement of keys and values as `elements`.
HostArray allocate_like(const ArrayCall& call, const HostArray& elements, int64_t size);
/// `count` elements, from number `first` on.
HostArray part_of(const ArrayCall& call, const HostArray& whole, int64_t first, int64_t count);

using Comparison = std::shared_ptr<const tracing::Lambda>;

/// Compares two elements, each of which starts with a `key`.
Comparison comparison_by_key(const ArrayCall& call, const Layout& key, const Layout& element,
                             const detail::Order& order);

/// Such values are better moved once, after their positions have been sorted.
inline bool is_too_wide_to_move(const Layout& value) { return value.size > 16; }
/// A new array of 0, 1, 2 and so on, in the narrowest type that holds them.
HostArray stored_positions(const ArrayCall& call, int64_t size);
/// Calls `sort` with the values' positions, and then moves the values to match.
void sort_by_positions(const ArrayCall& call, const HostArray& values,
                       const std::function<void(const HostArray&)>& sort);

/// Sorts each `length` elements of flat spans in place. `values` may be null.
void sort_equal_rows(const ArrayCall& call, const HostArray& keys, const HostArray& values,
                     int64_t length, const detail::Order& order);

/// Writes the keys and the values, which are readable and have rank 1, in the keys' order.
/// `sorted_keys` is a new array of the keys' type. `key_bits`, if given, is the width of the
/// highest key, and the keys are then unsigned and to ascend.
void sort_into(const ArrayCall& call, const HostArray& keys, const HostArray& values,
               const HostArray& sorted_keys, const HostArray& sorted_values,
               const detail::Order& order, std::optional<int> key_bits = {});

/// For `top_k` on a CPU. Writes the payload of the `k` lowest keys of each row, in their order in
/// the row.
void select_serially(const ArrayCall& call, const HostArray& keys, const HostArray& payload,
                     int64_t k, const HostArray& out);

/// One kernel, for an array that fits the policy's tile. The two arrays may be the same.
void sort_in_one_group(const ArrayCall& call, const HostArray& from, const HostArray& to,
                       RadixKey key, const RadixPolicy& policy);
/// For unsigned keys below 2^`bits`. The first pass reads `from`, and the last writes `to`.
void sort_low_digits(const ArrayCall& call, const HostArray& from, const HostArray& to,
                     RadixKey key, int bits);

// The other sorts for a GPU work in place.

void onesweep_sort(const ArrayCall& call, const HostArray& elements, RadixKey key);
/// Returns the words of its state, from which a test can tell which paths were taken.
HostArray hybrid_sort(const ArrayCall& call, const HostArray& elements, RadixKey key,
                      const HybridPolicy& policy);

// The others leave the sorted elements in `buffers.from`.

void chunked_radix_sort(const ArrayCall& call, DoubleBuffer& buffers, RadixKey key);
/// One core sorts each bucket of 32- or 64-bit keys. `bounds` has where each starts, and where the
/// last ends. If it is null, all the elements are one bucket.
void sort_in_cache(const ArrayCall& call, DoubleBuffer& buffers, const HostArray& bounds,
                   RadixKey key);
void merge_sort(const ArrayCall& call, DoubleBuffer& buffers, const Comparison& comes_before);
void tiled_merge_sort(const ArrayCall& call, DoubleBuffer& buffers, const Comparison& comes_before,
                      const MergePolicy& policy);

}  // namespace knap::library
