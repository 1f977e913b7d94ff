#include <thrust/binary_search.h>
#include <thrust/copy.h>
#include <thrust/iterator/constant_iterator.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/transform_output_iterator.h>
#include <thrust/scatter.h>
#include <thrust/sequence.h>

#include <cmath>
#include <cub/device/device_adjacent_difference.cuh>
#include <cub/device/device_copy.cuh>
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_run_length_encode.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_segmented_sort.cuh>
#include <cub/device/device_select.cuh>
#if __has_include(<cub/device/device_topk.cuh>)
#include <cub/device/device_segmented_scan.cuh>
#include <cub/device/device_topk.cuh>
#define KNAP_HAS_TOP_K
#endif

#include "arena.cuh"
#include "family_peers.hpp"

namespace knap::bench::nvcc {
namespace {

template <class T>
struct Pick {
  const T* values;
  __host__ __device__ T operator()(int i) const { return values[i]; }
};

template <class T>
struct Repeated {
  __host__ __device__ thrust::constant_iterator<T> operator()(T value) const {
    return thrust::constant_iterator<T>(value);
  }
};

template <class T>
struct At {
  T* all;
  __host__ __device__ T* operator()(int offset) const { return all + offset; }
};

/// Sorts 32-bit positions, which is faster than moving 64-bit ones, and then widens them.
template <class T>
void sort_positions(const T* keys, T* sorted, int64_t* positions, int size, int bits) {
  auto* numbers = arena.array<uint32_t>(size);
  auto* moved = arena.array<uint32_t>(size);
  thrust::sequence(on_stream(), numbers, numbers + size);
  in_arena([&](void* memory, size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(memory, bytes, keys, sorted, numbers, moved, size, 0,
                                           bits, stream);
  });
  thrust::copy_n(on_stream(), moved, size, positions);
}

}  // namespace

template <int Version, class T>
double Numeric<Version, T>::unique_by_key(const uint32_t* keys, const T* values, uint32_t* keys_out,
                                          T* values_out, int64_t* count, int size) {
  return with_scratch([&](void* memory, size_t& bytes) {
    return cub::DeviceSelect::UniqueByKey(memory, bytes, keys, values, keys_out, values_out, count,
                                          size, stream);
  });
}

template <int Version, class T>
double Numeric<Version, T>::differences(const T* in, T* out, int size) {
  return with_scratch([&](void* memory, size_t& bytes) {
    return cub::DeviceAdjacentDifference::SubtractLeftCopy(memory, bytes, in, out, size,
                                                           cuda::std::minus<>{}, stream);
  });
}

template <int Version, class T>
double Numeric<Version, T>::scan_by_key(bool is_inclusive, const uint32_t* keys, const T* values,
                                        T* out, int size) {
  return with_scratch([&](void* memory, size_t& bytes) {
    return is_inclusive ? cub::DeviceScan::InclusiveSumByKey(memory, bytes, keys, values, out, size,
                                                             cuda::std::equal_to<>{}, stream)
                        : cub::DeviceScan::ExclusiveSumByKey(memory, bytes, keys, values, out, size,
                                                             cuda::std::equal_to<>{}, stream);
  });
}

template <int Version, class T>
double Numeric<Version, T>::expand(const T* values, const int* counts, int runs, T* out, int size) {
  const auto starts = [&] {
    int* all = arena.array<int>(runs);
    in_arena([&](void* memory, size_t& bytes) {
      return cub::DeviceScan::ExclusiveSum(memory, bytes, counts, all, runs, stream);
    });
    return all;
  };
  const double batched = timed_in_arena([&] {
    const auto to = thrust::make_transform_iterator(starts(), At<T>{out});
    in_arena([&](void* memory, size_t& bytes) {
      return cub::DeviceCopy::Batched(memory, bytes,
                                      thrust::make_transform_iterator(values, Repeated<T>{}), to,
                                      counts, runs, stream);
    });
  });
  return std::min(batched, timed_in_arena([&] {
                    const int* first = starts();
                    int* marks = arena.array<int>(size);
                    check(cudaMemsetAsync(marks, 0, size * sizeof(int), stream));
                    thrust::scatter_if(on_stream(), thrust::make_counting_iterator(0),
                                       thrust::make_counting_iterator(runs), first, counts, marks);
                    in_arena([&](void* memory, size_t& bytes) {
                      return cub::DeviceScan::InclusiveScan(
                          memory, bytes, marks,
                          thrust::make_transform_output_iterator(out, Pick<T>{values}),
                          cuda::maximum<>{}, size, stream);
                    });
                  }));
}

template <int Version, class T>
double Numeric<Version, T>::argsort(const T* in, int64_t* positions, int size) {
  return timed_in_arena(
      [&] { sort_positions(in, arena.array<T>(size), positions, size, 8 * sizeof(T)); });
}

template <int Version, class T>
double Numeric<Version, T>::top_k(const T* in, int size, int k, T* values, int64_t* positions) {
#ifdef KNAP_HAS_TOP_K
  namespace ask = cuda::execution;
  const cuda::std::execution::env settings{
      cuda::stream_ref{stream},
      ask::require(ask::determinism::not_guaranteed, ask::output_ordering::unsorted)};
  return timed_in_arena([&] {
    auto* some = arena.array<T>(k);
    auto* places = arena.array<int64_t>(k);
    in_arena([&](void* memory, size_t& bytes) {
      return cub::DeviceTopK::MaxPairs(memory, bytes, in, some,
                                       thrust::make_counting_iterator(int64_t{0}), places, size, k,
                                       settings);
    });
    in_arena([&](void* memory, size_t& bytes) {
      return cub::DeviceRadixSort::SortPairsDescending(memory, bytes, some, values, places,
                                                       positions, k, 0, 8 * sizeof(T), stream);
    });
  });
#else
  return INFINITY;
#endif
}

template <int Version, class T>
double Numeric<Version, T>::sum_segments(const T* in, const int* offsets, int rows, T* out) {
  return with_scratch([&](void* memory, size_t& bytes) {
    return cub::DeviceSegmentedReduce::Sum(memory, bytes, in, out, rows, offsets, offsets + 1,
                                           stream);
  });
}

template <int Version, class T>
double Numeric<Version, T>::scan_segments(const T* in, const int* offsets, int rows, T* out) {
#ifdef KNAP_HAS_TOP_K
  return with_scratch([&](void* memory, size_t& bytes) {
    return cub::DeviceSegmentedScan::InclusiveSegmentedSum(memory, bytes, in, out, offsets,
                                                           offsets + 1, rows, stream);
  });
#else
  return INFINITY;
#endif
}

template <int Version, class T>
double Numeric<Version, T>::sort_segments(const T* in, const int* offsets, int rows, T* out,
                                          int size) {
  return with_scratch([&](void* memory, size_t& bytes) {
    return cub::DeviceSegmentedSort::StableSortKeys(memory, bytes, in, out, size, rows, offsets,
                                                    offsets + 1, stream);
  });
}

template <int Version, class T>
double Numeric<Version, T>::group_by(const uint32_t* keys, const T* values, uint32_t* keys_out,
                                     T* totals, int64_t* count, int size) {
  return timed_in_arena([&] {
    auto* sorted = arena.array<uint32_t>(size);
    auto* moved = arena.array<T>(size);
    in_arena([&](void* memory, size_t& bytes) {
      return cub::DeviceRadixSort::SortPairs(memory, bytes, keys, sorted, values, moved, size, 0,
                                             32, stream);
    });
    in_arena([&](void* memory, size_t& bytes) {
      return cub::DeviceReduce::ReduceByKey(memory, bytes, sorted, keys_out, moved, totals, count,
                                            cuda::std::plus<>{}, size, stream);
    });
  });
}

template <int Version, class T>
double Numeric<Version, T>::histogram_even(const T* in, int size, T low, T high, int bins,
                                           uint32_t* counts) {
  return with_scratch([&](void* memory, size_t& bytes) {
    return cub::DeviceHistogram::HistogramEven(memory, bytes, in, counts, bins + 1, low, high, size,
                                               stream);
  });
}

template <int Version, class T>
double Numeric<Version, T>::histogram_range(const T* in, int size, const T* edges, int bins,
                                            uint32_t* counts) {
  return with_scratch([&](void* memory, size_t& bytes) {
    return cub::DeviceHistogram::HistogramRange(memory, bytes, in, counts, bins + 1, edges, size,
                                                stream);
  });
}

template <int Version>
double OfWords<Version>::run_lengths(const uint32_t* in, uint32_t* firsts, uint32_t* lengths,
                                     int64_t* count, int size) {
  return with_scratch([&](void* memory, size_t& bytes) {
    return cub::DeviceRunLengthEncode::Encode(memory, bytes, in, firsts, lengths, count, size,
                                              stream);
  });
}

template <int Version>
double OfWords<Version>::bucket(const uint32_t* keys, int size, int bins, int64_t* order,
                                int64_t* offsets) {
  return timed_in_arena([&] {
    auto* sorted = arena.array<uint32_t>(size);
    sort_positions(keys, sorted, order, size, static_cast<int>(std::ceil(std::log2(bins))));
    const auto numbers = thrust::make_counting_iterator(0U);
    thrust::lower_bound(on_stream(), sorted, sorted + size, numbers, numbers + bins + 1, offsets);
  });
}

template struct Numeric<KNAP_PEER, uint32_t>;
template struct Numeric<KNAP_PEER, float>;
template struct Numeric<KNAP_PEER, double>;
template struct OfWords<KNAP_PEER>;

}  // namespace knap::bench::nvcc
