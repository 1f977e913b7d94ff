#pragma once

#include "library/host_array.hpp"

namespace knap::library {

/// Elements that are a key and then perhaps a value, in one of two arrays that take turns.
struct Sorting {
  HostArray from;
  HostArray to;

  void turn() { from.swap(to); }
};

/// A number, which the elements hold as its bits.
struct RadixKey {
  Scalar type;
  bool descending;
};

Var<int> digit_of(Place bits, RadixKey key, const Var<int>& shift, int digits);
/// An exclusive sum, in place.
void sum_counts_before(const Call& call, const HostArray& counts);

// Each leaves the sorted elements in `from`.

void sort_by_sweeps(const Call& call, Sorting& sorting, RadixKey key);
void sort_by_chunks(const Call& call, Sorting& sorting, RadixKey key);
void merge_sort(const Call& call, Sorting& sorting,
                const std::shared_ptr<const trace::Lambda>& comes_before);

}  // namespace knap::library
