#include <thrust/copy.h>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/transform.h>

#include <cub/device/device_histogram.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

#include "cub_peers.hpp"
#include "cub_scratch.cuh"

namespace knap::bench::nvcc {
namespace {

template <class T>
struct Below {
  T limit;
  __device__ bool operator()(T x) const { return x < limit; }
};

struct Centre {
  __host__ __device__ float operator()(float x) const { return 2 * x - 1; }
};

struct IsPositive {
  __host__ __device__ bool operator()(float y) const { return y > 0; }
};

struct Square {
  __host__ __device__ float operator()(float y) const { return y * y; }
};

struct AllSteps {
  __host__ __device__ float operator()(float x) const {
    const float y = Centre{}(x);
    return y > 0 ? y * y : 0;
  }
};

}  // namespace

// CUB is fastest with 32-bit sizes.

template <class T>
double Cub<T>::reduce(const T* in, T* out, int64_t size) {
  return with_scratch([&](void* memory, size_t& bytes) {
    return cub::DeviceReduce::Sum(memory, bytes, in, out, static_cast<int>(size), stream);
  });
}

template <class T>
double Cub<T>::scan(const T* in, T* out, int64_t size) {
  return with_scratch([&](void* memory, size_t& bytes) {
    return cub::DeviceScan::InclusiveSum(memory, bytes, in, out, static_cast<int>(size), stream);
  });
}

template <class T>
double Cub<T>::keep_below(T limit, const T* in, T* out, int64_t* count, int64_t size) {
  return with_scratch([&](void* memory, size_t& bytes) {
    return cub::DeviceSelect::If(memory, bytes, in, out, count, size, Below<T>{limit}, stream);
  });
}

template <class T>
double Cub<T>::sort(const T* in, T* out, int64_t size) {
  return with_scratch([&](void* memory, size_t& bytes) {
    return cub::DeviceRadixSort::SortKeys(memory, bytes, in, out, static_cast<int>(size), 0,
                                          8 * sizeof(T), stream);
  });
}

template struct Cub<uint32_t>;
template struct Cub<uint64_t>;
template struct Cub<float>;
template struct Cub<double>;

double cub_unique(const uint32_t* in, uint32_t* out, int64_t* count, int64_t size) {
  return with_scratch([&](void* memory, size_t& bytes) {
    return cub::DeviceSelect::Unique(memory, bytes, in, out, count, size, stream);
  });
}

double cub_histogram(const uint8_t* in, uint32_t* counts, int64_t size) {
  return with_scratch([&](void* memory, size_t& bytes) {
    return cub::DeviceHistogram::HistogramEven(memory, bytes, in, counts, 257, 0, 256,
                                               static_cast<int>(size), stream);
  });
}

double cub_sort_pairs(const uint32_t* keys, uint32_t* keys_out, const uint32_t* values,
                      uint32_t* values_out, int64_t size) {
  return with_scratch([&](void* memory, size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(memory, bytes, keys, keys_out, values, values_out,
                                           static_cast<int>(size), 0, 32, stream);
  });
}

double thrust_pipeline(const float* in, float* a, float* b, int64_t size) {
  return timed([&] {
    const auto policy = thrust::cuda::par_nosync(scratch).on(stream);
    thrust::transform(policy, in, in + size, a, Centre{});
    float* end = thrust::copy_if(policy, a, a + size, b, IsPositive{});
    thrust::transform(policy, b, end, b, Square{});
    if (thrust::reduce(policy, b, end) <= 0)
      throw std::runtime_error("wrong result: Thrust's pipeline");
  });
}

double cub_pipeline(const float* in, float* out, int64_t size) {
  return with_scratch([&](void* memory, size_t& bytes) {
    return cub::DeviceReduce::TransformReduce(memory, bytes, in, out, static_cast<int>(size),
                                              cuda::std::plus<>{}, AllSteps{}, 0.0F, stream);
  });
}

}  // namespace knap::bench::nvcc
