// The peers of the searches, merges, runs, orders, segments and groupings, under the rules of
// peers.hpp. Where the toolkit's CUB has no such call, version 0 uses Thrust, or returns infinity.
#pragma once

#include "peers.hpp"

namespace knap::bench::nvcc {

enum class SetOperation : uint8_t { either, both, only_first, only_one };

/// `T` is ordered by `<`, and a `Triple` by `x`.
template <int Version, class T>
struct Ordered {
  static double lower_bound(const T* sorted, int size, const T* values, int count, int64_t* out);
  static double find_equal(const T* in, int size, T wanted, int64_t* position);
  /// These two wait, and write their answer on the host.
  static double equal(const T* a, const T* b, int size, bool& answer);
  static double is_sorted(const T* in, int size, bool& answer);
  static double merge(const T* a, int a_size, const T* b, int b_size, T* out);
  static double merge_pairs(const T* a, const uint32_t* a_values, int a_size, const T* b,
                            const uint32_t* b_values, int b_size, T* out, uint32_t* values_out);
  static double set_operation(SetOperation which, const T* a, int a_size, const T* b, int b_size,
                              T* out, int64_t& count);
  /// CUB writes the others backwards, so a second kernel turns them round.
  static double partition_below(T limit, const T* in, T* out, int64_t* count, int size);
  static double shuffle(const T* in, T* out, int size);
};

/// `T` is a number.
template <int Version, class T>
struct Numeric {
  static double unique_by_key(const uint32_t* keys, const T* values, uint32_t* keys_out,
                              T* values_out, int64_t* count, int size);
  static double differences(const T* in, T* out, int size);
  static double scan_by_key(bool is_inclusive, const uint32_t* keys, const T* values, T* out,
                            int size);
  /// The faster of a batched copy, and of scattering each run's start and scanning.
  static double expand(const T* values, const int* counts, int runs, T* out, int size);
  static double argsort(const T* in, int64_t* positions, int size);
  /// CUB leaves the k in any order, so they are then sorted.
  static double top_k(const T* in, int size, int k, T* values, int64_t* positions);
  static double sum_segments(const T* in, const int* offsets, int rows, T* out);
  static double scan_segments(const T* in, const int* offsets, int rows, T* out);
  static double sort_segments(const T* in, const int* offsets, int rows, T* out, int size);
  static double group_by(const uint32_t* keys, const T* values, uint32_t* keys_out, T* totals,
                         int64_t* count, int size);
  static double histogram_even(const T* in, int size, T low, T high, int bins, uint32_t* counts);
  static double histogram_range(const T* in, int size, const T* edges, int bins, uint32_t* counts);
};

template <int Version>
struct OfWords {
  static double run_lengths(const uint32_t* in, uint32_t* firsts, uint32_t* lengths, int64_t* count,
                            int size);
  /// CUB is told how many bits the keys have.
  static double bucket(const uint32_t* keys, int size, int bins, int64_t* order, int64_t* offsets);
};

/// cuSPARSE's product of a CSR matrix and a vector, by the faster of its two algorithms, after its
/// preprocessing.
double sparse_product(const float* entries, const int* columns, const int* offsets, int rows,
                      int width, int size, const float* vector, float* out);

}  // namespace knap::bench::nvcc
