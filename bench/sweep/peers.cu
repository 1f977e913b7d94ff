#include <thrust/execution_policy.h>
#include <thrust/fill.h>
#include <thrust/gather.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_histogram.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_select.cuh>

#include "../cub_scratch.cuh"
#include "peers.hpp"

namespace knap::bench::nvcc {

__host__ __device__ inline Triple operator+(Triple a, Triple b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z};
}

namespace {

template <class T>
struct Below {
  T limit;
  __host__ __device__ bool operator()(T x) const {
    if constexpr (std::is_same_v<T, Triple>) {
      return x.x < limit.x;
    } else {
      return x < limit;
    }
  }
};

struct Times {
  int factor;
  __host__ __device__ int operator()(int i) const { return i * factor; }
};

template <class T>
void add_moves(Calls<T>& all) {
  all.copy = [](const T* in, T* out, int size) {
    return timed([&] {
      check(cudaMemcpyAsync(out, in, size * sizeof(T), cudaMemcpyDeviceToDevice, stream));
    });
  };
  all.fill = [](T* out, T value, int size) {
    return timed([&] { thrust::fill_n(thrust::cuda::par_nosync.on(stream), out, size, value); });
  };
  all.gather = [](const T* in, const uint32_t* indices, T* out, int size) {
    return timed([&] {
      thrust::gather(thrust::cuda::par_nosync.on(stream), indices, indices + size, in, out);
    });
  };
  all.keep_below = [](T limit, const T* in, T* out, int64_t* count, int size) {
    return with_scratch([&](void* memory, size_t& bytes) {
      return cub::DeviceSelect::If(memory, bytes, in, out, count, size, Below<T>{limit}, stream);
    });
  };
}

template <class T>
void add_sums(Calls<T>& all) {
  all.sum = [](const T* in, Total<T>* out, int size) {
    return with_scratch([&](void* memory, size_t& bytes) {
      return cub::DeviceReduce::Sum(memory, bytes, in, out, size, stream);
    });
  };
  all.inclusive_sum = [](const T* in, Running<T>* out, int size) {
    return with_scratch([&](void* memory, size_t& bytes) {
      if constexpr (sizeof(T) < 4) {  // only a start value widens the accumulator
        return cub::DeviceScan::InclusiveScanInit(memory, bytes, in, out, cuda::std::plus<>{}, 0,
                                                  size, stream);
      } else {
        return cub::DeviceScan::InclusiveSum(memory, bytes, in, out, size, stream);
      }
    });
  };
}

template <class T>
void add_searches(Calls<T>& all) {
  all.minimum = [](const T* in, T* out, int size) {
    return with_scratch([&](void* memory, size_t& bytes) {
      return cub::DeviceReduce::Min(memory, bytes, in, out, size, stream);
    });
  };
  all.argmax = [](const T* in, T* largest, int64_t* index, int size) {
    return with_scratch([&](void* memory, size_t& bytes) {
      return cub::DeviceReduce::ArgMax(memory, bytes, in, largest, index, size, stream);
    });
  };
  all.count_below = [](T limit, const T* in, int64_t* count, int size) {
    return with_scratch([&](void* memory, size_t& bytes) {
      return cub::DeviceReduce::TransformReduce(memory, bytes, in, count, size, cuda::std::plus<>{},
                                                Below<T>{limit}, 0, stream);
    });
  };
}

template <class T>
void add_segments(Calls<T>& all) {
  all.exclusive_sum = [](const T* in, T* out, int size) {
    return with_scratch([&](void* memory, size_t& bytes) {
      return cub::DeviceScan::ExclusiveSum(memory, bytes, in, out, size, stream);
    });
  };
  all.sum_rows = [](const T* in, T* out, int rows, int length) {
    const auto starts =
        thrust::make_transform_iterator(thrust::make_counting_iterator(0), Times{length});
    return with_scratch([&](void* memory, size_t& bytes) {
      return cub::DeviceSegmentedReduce::Sum(memory, bytes, in, out, rows, starts, starts + 1,
                                             stream);
    });
  };
  all.sum_by_key = [](const uint32_t* keys, const T* values, uint32_t* run_keys, T* totals,
                      int64_t* count, int size) {
    return with_scratch([&](void* memory, size_t& bytes) {
      return cub::DeviceReduce::ReduceByKey(memory, bytes, keys, run_keys, values, totals, count,
                                            cuda::std::plus<>{}, size, stream);
    });
  };
}

template <class T>
void add_counts(Calls<T>& all) {
  all.unique = [](const T* in, T* out, int64_t* count, int size) {
    return with_scratch([&](void* memory, size_t& bytes) {
      return cub::DeviceSelect::Unique(memory, bytes, in, out, count, size, stream);
    });
  };
  if constexpr (sizeof(T) < 8) {
    all.histogram = [](const T* in, uint32_t* counts, int bins, int size) {
      return with_scratch([&](void* memory, size_t& bytes) {
        return cub::DeviceHistogram::HistogramEven(memory, bytes, in, counts, bins + 1, 0, bins,
                                                   size, stream);
      });
    };
  }
}

}  // namespace

template <int Version, class T>
Calls<T> calls() {
  Calls<T> all{};
  add_moves(all);
  add_sums(all);
  if constexpr (std::is_arithmetic_v<T>) add_searches(all);
  if constexpr (std::is_arithmetic_v<T> && sizeof(T) >= 4) add_segments(all);
  if constexpr (std::is_integral_v<T>) add_counts(all);
  return all;
}

template Calls<uint8_t> calls<KNAP_PEER>();
template Calls<uint16_t> calls<KNAP_PEER>();
template Calls<uint32_t> calls<KNAP_PEER>();
template Calls<uint64_t> calls<KNAP_PEER>();
template Calls<float> calls<KNAP_PEER>();
template Calls<double> calls<KNAP_PEER>();
template Calls<Triple> calls<KNAP_PEER>();

template <>
int cub_version<KNAP_PEER>() {
  return CUB_VERSION;
}

}  // namespace knap::bench::nvcc
