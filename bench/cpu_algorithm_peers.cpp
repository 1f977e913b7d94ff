#include "cpu_algorithm_peers.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <execution>
#include <numeric>

namespace knap::bench::host {

float sum(const float* in, int64_t size) {
  float total = 0;
#pragma omp parallel for simd reduction(+ : total)
  for (int64_t i = 0; i < size; ++i) total += in[i];
  return total;
}

void scan(bool in_parallel, const uint32_t* in, uint32_t* out, int64_t size) {
  if (in_parallel) {
    std::inclusive_scan(std::execution::par, in, in + size, out);
    return;
  }
  uint32_t total = 0;
  for (int64_t i = 0; i < size; ++i) out[i] = total += in[i];
}

int64_t keep_below(bool in_parallel, uint32_t limit, const uint32_t* in, uint32_t* out,
                   int64_t size) {
  if (in_parallel)
    return std::copy_if(std::execution::par, in, in + size, out,
                        [=](uint32_t v) { return v < limit; }) -
           out;
  int64_t kept = 0;
  for (int64_t i = 0; i < size; ++i) {
    const uint32_t value = in[i];
    out[kept] = value;
    kept += value < limit ? 1 : 0;
  }
  return kept;
}

int64_t unique(bool in_parallel, const uint32_t* in, uint32_t* out, int64_t size) {
  if (in_parallel) return std::unique_copy(std::execution::par, in, in + size, out) - out;
  out[0] = in[0];
  int64_t kept = 1;
  for (int64_t i = 1; i < size; ++i) {
    out[kept] = in[i];
    kept += in[i] != in[i - 1] ? 1 : 0;
  }
  return kept;
}

template <class T>
void vqsort(T* keys, int64_t size) {
  static const hwy::Sorter sorter;
  sorter(keys, static_cast<size_t>(size), hwy::SortAscending());
}

template void vqsort(uint32_t*, int64_t);
template void vqsort(uint64_t*, int64_t);
template void vqsort(float*, int64_t);

}  // namespace knap::bench::host
