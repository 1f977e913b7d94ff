// Built with -O3 -march=native.
#pragma once

#include <cstdint>

namespace knap::bench::host {

float sum(const float* in, int64_t size);
void scan(bool in_parallel, const uint32_t* in, uint32_t* out, int64_t size);
int64_t keep_below(bool in_parallel, uint32_t limit, const uint32_t* in, uint32_t* out,
                   int64_t size);
int64_t unique(bool in_parallel, const uint32_t* in, uint32_t* out, int64_t size);
template <class T>
void vqsort(T* keys, int64_t size);

}  // namespace knap::bench::host
