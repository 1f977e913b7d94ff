#include <thrust/binary_search.h>
#include <thrust/equal.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/random.h>
#include <thrust/set_operations.h>
#include <thrust/shuffle.h>
#include <thrust/sort.h>

#include <cmath>
#include <cub/device/device_merge.cuh>
#include <cub/device/device_partition.cuh>
#if __has_include(<cub/device/device_find.cuh>)
#include <cub/device/device_find.cuh>
#define KNAP_HAS_FIND
#endif

#include "arena.cuh"
#include "family_peers.hpp"

namespace knap::bench::nvcc {
namespace {

template <class T>
__host__ __device__ auto key_of(T value) {
  if constexpr (std::is_same_v<T, Triple>) {
    return value.x;
  } else {
    return value;
  }
}

struct Before {
  template <class T>
  __host__ __device__ bool operator()(T a, T b) const {
    return key_of(a) < key_of(b);
  }
};

struct Same {
  template <class T>
  __host__ __device__ bool operator()(T a, T b) const {
    return key_of(a) == key_of(b);
  }
};

template <class Test, class T>
struct Against {
  T limit;
  __host__ __device__ bool operator()(T x) const { return Test{}(x, limit); }
};

template <class T>
struct TurnRest {
  T* all;
  const int64_t* count;
  int size;
  __device__ void operator()(int i) const {
    const int low = static_cast<int>(*count) + i, high = size - 1 - i;
    if (low >= high) return;
    const T kept = all[low];
    all[low] = all[high];
    all[high] = kept;
  }
};

}  // namespace

template <int Version, class T>
double Ordered<Version, T>::lower_bound(const T* sorted, int size, const T* values, int count,
                                        int64_t* out) {
#ifdef KNAP_HAS_FIND
  return with_scratch([&](void* memory, size_t& bytes) {
    return cub::DeviceFind::LowerBound(memory, bytes, sorted, size, values, count, out, Before{},
                                       stream);
  });
#else
  return timed_in_arena([&] {
    thrust::lower_bound(on_stream(), sorted, sorted + size, values, values + count, out, Before{});
  });
#endif
}

template <int Version, class T>
double Ordered<Version, T>::find_equal(const T* in, int size, T wanted, int64_t* position) {
#ifdef KNAP_HAS_FIND
  return with_scratch([&](void* memory, size_t& bytes) {
    return cub::DeviceFind::FindIf(memory, bytes, in, position, Against<Same, T>{wanted}, size,
                                   stream);
  });
#else
  return INFINITY;
#endif
}

template <int Version, class T>
double Ordered<Version, T>::equal(const T* a, const T* b, int size, bool& answer) {
  return timed_in_arena([&] { answer = thrust::equal(on_stream(), a, a + size, b, Same{}); });
}

template <int Version, class T>
double Ordered<Version, T>::is_sorted(const T* in, int size, bool& answer) {
  return timed_in_arena([&] { answer = thrust::is_sorted(on_stream(), in, in + size, Before{}); });
}

template <int Version, class T>
double Ordered<Version, T>::merge(const T* a, int a_size, const T* b, int b_size, T* out) {
  return with_scratch([&](void* memory, size_t& bytes) {
    return cub::DeviceMerge::MergeKeys(memory, bytes, a, a_size, b, b_size, out, Before{}, stream);
  });
}

template <int Version, class T>
double Ordered<Version, T>::merge_pairs(const T* a, const uint32_t* a_values, int a_size,
                                        const T* b, const uint32_t* b_values, int b_size, T* out,
                                        uint32_t* values_out) {
  return with_scratch([&](void* memory, size_t& bytes) {
    return cub::DeviceMerge::MergePairs(memory, bytes, a, a_values, a_size, b, b_values, b_size,
                                        out, values_out, Before{}, stream);
  });
}

template <int Version, class T>
double Ordered<Version, T>::set_operation(SetOperation which, const T* a, int a_size, const T* b,
                                          int b_size, T* out, int64_t& count) {
  const T* a_end = a + a_size;
  const T* b_end = b + b_size;
  return timed_in_arena([&] {
    count =
        (which == SetOperation::either
             ? thrust::set_union(on_stream(), a, a_end, b, b_end, out, Before{})
         : which == SetOperation::both
             ? thrust::set_intersection(on_stream(), a, a_end, b, b_end, out, Before{})
         : which == SetOperation::only_first
             ? thrust::set_difference(on_stream(), a, a_end, b, b_end, out, Before{})
             : thrust::set_symmetric_difference(on_stream(), a, a_end, b, b_end, out, Before{})) -
        out;
  });
}

template <int Version, class T>
double Ordered<Version, T>::partition_below(T limit, const T* in, T* out, int64_t* count,
                                            int size) {
  return with_scratch([&](void* memory, size_t& bytes) {
    const cudaError_t error = cub::DevicePartition::If(memory, bytes, in, out, count, size,
                                                       Against<Before, T>{limit}, stream);
    if (memory != nullptr)
      thrust::for_each_n(on_stream(), thrust::make_counting_iterator(0), size / 2,
                         TurnRest<T>{out, count, size});
    return error;
  });
}

template <int Version, class T>
double Ordered<Version, T>::shuffle(const T* in, T* out, int size) {
  return timed_in_arena([&] {
    thrust::shuffle_copy(on_stream(), in, in + size, out, thrust::default_random_engine(1));
  });
}

template struct Ordered<KNAP_PEER, uint8_t>;
template struct Ordered<KNAP_PEER, uint32_t>;
template struct Ordered<KNAP_PEER, float>;
template struct Ordered<KNAP_PEER, uint64_t>;
template struct Ordered<KNAP_PEER, Triple>;

}  // namespace knap::bench::nvcc
