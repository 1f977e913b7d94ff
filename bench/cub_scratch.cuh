#pragma once

#include "cuda_timing.cuh"

namespace knap::bench::nvcc {

/// One block, which grows and is never given back. It also serves as Thrust's allocator.
struct Scratch {
  using value_type = char;

  char* allocate(size_t wanted) {
    if (wanted > bytes) {
      check(cudaFree(memory));
      check(cudaMalloc(&memory, bytes = wanted));
    }
    return memory;
  }
  void deallocate(char*, size_t) {}

  char* memory = nullptr;
  size_t bytes = 0;
};
inline Scratch scratch;

/// Times a call of CUB, after asking it how much scratch memory it needs.
template <class Call>
double with_scratch(Call call) {
  size_t bytes = 0;
  check(call(nullptr, bytes));
  void* memory = scratch.allocate(bytes);
  return timed([&] { check(call(memory, bytes)); });
}

}  // namespace knap::bench::nvcc
