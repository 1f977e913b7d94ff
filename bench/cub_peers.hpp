// CUB's and Thrust's algorithms, built with nvcc. Pointers are to device memory, and each call
// gives the milliseconds it took. Their scratch memory is allocated beforehand.
#pragma once

#include <cstdint>

namespace knap::bench::nvcc {

template <class T>
struct Cub {
  static double reduce(const T* in, T* out, int64_t size);
  static double scan(const T* in, T* out, int64_t size);
  static double keep_below(T limit, const T* in, T* out, int64_t* count, int64_t size);
  static double sort(const T* in, T* out, int64_t size);
};

double cub_unique(const uint32_t* in, uint32_t* out, int64_t* count, int64_t size);
double cub_histogram(const uint8_t* in, uint32_t* counts, int64_t size);
double cub_sort_pairs(const uint32_t* keys, uint32_t* keys_out, const uint32_t* values,
                      uint32_t* values_out, int64_t size);
/// `a` and `b` have room for `size` floats.
double thrust_pipeline(const float* in, float* a, float* b, int64_t size);
double cub_pipeline(const float* in, float* out, int64_t size);

}  // namespace knap::bench::nvcc
