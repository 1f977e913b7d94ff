#pragma once

#include <thrust/execution_policy.h>

#include <vector>

#include "../cub_scratch.cuh"

namespace knap::bench::nvcc {

/// Memory for a peer's own arrays and for Thrust's. The nth request of each call gets the nth
/// block, so only a warm-up allocates.
struct Arena {
  using value_type = char;

  char* allocate(size_t bytes) {
    if (used == blocks.size()) blocks.emplace_back();
    return blocks[used++].allocate(bytes);
  }
  void deallocate(char*, size_t) {}

  template <class T>
  T* array(size_t count) {
    return reinterpret_cast<T*>(allocate(count * sizeof(T)));
  }

  std::vector<Scratch> blocks;
  size_t used = 0;
};
inline Arena arena;

inline auto on_stream() { return thrust::cuda::par_nosync(arena).on(stream); }

/// Runs a call of CUB in the arena. Asking for the size takes no time on the device.
template <class Call>
void in_arena(Call call) {
  size_t bytes = 0;
  check(call(nullptr, bytes));
  check(call(arena.allocate(bytes), bytes));
}

/// Times work that takes its memory from the arena.
template <class Work>
double timed_in_arena(Work work) {
  arena.used = 0;
  return timed(work);
}

}  // namespace knap::bench::nvcc
