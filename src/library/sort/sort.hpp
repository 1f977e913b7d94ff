#pragma once

#include "library/graph/array_call.hpp"

namespace knap::library {

/// Elements that are a key and then perhaps a value, in one of two arrays that take turns.
struct DoubleBuffer {
  HostArray from;
  HostArray to;

  void swap() { from.swap(to); }
};

/// A number, which the elements hold as its bits.
struct RadixKey {
  Scalar type;
  bool descending;
};

Var<int> digit_of(ScalarRef bits, RadixKey key, const Var<int>& shift, int digits);
/// An exclusive sum, in place.
void sum_counts_before(const ArrayCall& call, const HostArray& counts);

// Each leaves the sorted elements in `from`.

void onesweep_sort(const ArrayCall& call, DoubleBuffer& buffers, RadixKey key);
void chunked_radix_sort(const ArrayCall& call, DoubleBuffer& buffers, RadixKey key);
void merge_sort(const ArrayCall& call, DoubleBuffer& buffers,
                const std::shared_ptr<const trace::Lambda>& comes_before);

}  // namespace knap::library
