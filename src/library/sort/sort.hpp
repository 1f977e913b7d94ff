#pragma once

#include "library/graph/array_call.hpp"

namespace knap::library {

/// Two arrays that take turns as source and destination. An element is a key, optionally followed
/// by a value.
struct DoubleBuffer {
  HostArray from;
  HostArray to;

  void swap() { from.swap(to); }
};

/// A numeric key. The elements hold its bits as an unsigned integer.
struct RadixKey {
  Scalar type;
  bool descending;
};

Var<int> digit_of(ScalarRef bits, RadixKey key, const Var<int>& shift, int digits);
/// An exclusive prefix sum, in place.
void exclusive_sum(const ArrayCall& call, const HostArray& counts);

// Each sort leaves the sorted elements in `buffers.from`.

void onesweep_sort(const ArrayCall& call, DoubleBuffer& buffers, RadixKey key);
void chunked_radix_sort(const ArrayCall& call, DoubleBuffer& buffers, RadixKey key);
void merge_sort(const ArrayCall& call, DoubleBuffer& buffers,
                const std::shared_ptr<const trace::Lambda>& comes_before);

}  // namespace knap::library
