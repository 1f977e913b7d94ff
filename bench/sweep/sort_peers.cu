#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>

#include "../cub_scratch.cuh"
#include "peers.hpp"

namespace knap::bench::nvcc {
namespace {

struct Less {
  template <class T>
  __device__ bool operator()(T a, T b) const {
    return a < b;
  }
  __device__ bool operator()(Triple a, Triple b) const { return a.x < b.x; }
};

}  // namespace

template <int Version, class T>
Sorts<T> sorts() {
  Sorts<T> all{};
  if constexpr (std::is_arithmetic_v<T>) {
    all.keys = [](const T* in, T* out, int size) {
      return with_scratch([&](void* memory, size_t& bytes) {
        return cub::DeviceRadixSort::SortKeys(memory, bytes, in, out, size, 0, 8 * sizeof(T),
                                              stream);
      });
    };
    all.pairs = [](const T* in, T* out, const uint32_t* values, uint32_t* values_out, int bits,
                   int size) {
      return with_scratch([&](void* memory, size_t& bytes) {
        return cub::DeviceRadixSort::SortPairs(memory, bytes, in, out, values, values_out, size, 0,
                                               bits, stream);
      });
    };
  }
  if constexpr (std::is_same_v<T, float>) {
    all.descending = [](const T* in, T* out, int size) {
      return with_scratch([&](void* memory, size_t& bytes) {
        return cub::DeviceRadixSort::SortKeysDescending(memory, bytes, in, out, size, 0, 32,
                                                        stream);
      });
    };
  }
  if constexpr (std::is_same_v<T, uint32_t> || std::is_same_v<T, double> ||
                std::is_same_v<T, Triple>) {
    all.merge = [](T* keys, int size) {
      return with_scratch([&](void* memory, size_t& bytes) {
        return cub::DeviceMergeSort::StableSortKeys(memory, bytes, keys, size, Less{}, stream);
      });
    };
  }
  return all;
}

template Sorts<uint8_t> sorts<KNAP_PEER>();
template Sorts<uint16_t> sorts<KNAP_PEER>();
template Sorts<uint32_t> sorts<KNAP_PEER>();
template Sorts<uint64_t> sorts<KNAP_PEER>();
template Sorts<float> sorts<KNAP_PEER>();
template Sorts<double> sorts<KNAP_PEER>();
template Sorts<Triple> sorts<KNAP_PEER>();

}  // namespace knap::bench::nvcc
