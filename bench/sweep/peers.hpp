// CUB's side of the sweep. The .cu files are built once for each version of CUB. Pointers are to
// device memory, and each call returns the milliseconds that it took, with its scratch memory
// allocated beforehand.
#pragma once

#include <cstdint>
#include <type_traits>

namespace knap::bench::nvcc {

/// The layout of `Vec3f`.
struct Triple {
  float x, y, z;
};

/// The types that knap gives a sum and a scan of `T`.
template <class T>
using Total = std::conditional_t<(sizeof(T) < 4), int64_t, T>;
template <class T>
using Running = std::conditional_t<(sizeof(T) < 4), int, T>;

/// A call that the sweep does not make for `T` is null.
template <class T>
struct Calls {
  double (*sum)(const T* in, Total<T>* out, int size);
  double (*minimum)(const T* in, T* out, int size);
  double (*argmax)(const T* in, T* largest, int64_t* index, int size);
  double (*count_below)(T limit, const T* in, int64_t* count, int size);
  double (*sum_rows)(const T* in, T* out, int rows, int length);
  double (*inclusive_sum)(const T* in, Running<T>* out, int size);
  double (*exclusive_sum)(const T* in, Running<T>* out, int size);
  double (*keep_below)(T limit, const T* in, T* out, int64_t* count, int size);
  double (*unique)(const T* in, T* out, int64_t* count, int size);
  double (*sum_by_key)(const uint32_t* keys, const T* values, uint32_t* run_keys, T* totals,
                       int64_t* count, int size);
  double (*histogram)(const T* in, uint32_t* counts, int bins, int size);
  double (*copy)(const T* in, T* out, int size);
  double (*fill)(T* out, T value, int size);
  double (*gather)(const T* in, const uint32_t* indices, T* out, int size);
};

/// The radix sorts use the keys' low `bits`. They leave the input as it is, which is the form of
/// the call that cannot end in the wrong buffer.
template <class T>
struct Sorts {
  double (*keys)(const T* in, T* out, int size);
  double (*descending)(const T* in, T* out, int size);
  double (*pairs)(const T* in, T* out, const uint32_t* values, uint32_t* values_out, int bits,
                  int size);
  /// In place. A `Triple` is ordered by `x`.
  double (*merge)(T* keys, int size);
};

/// Version 0 is the toolkit's, and version 1 is the newer one if the build was given it.
template <int Version, class T>
Calls<T> calls();
template <int Version, class T>
Sorts<T> sorts();
template <int Version>
int cub_version();

}  // namespace knap::bench::nvcc
