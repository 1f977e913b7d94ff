#pragma once

#include <stdexcept>

namespace knap::bench::nvcc {

inline cudaStream_t stream;

inline void check(cudaError_t error) {
  if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
}

/// As `Device::time` does it.
template <class Work>
double timed(Work queue_work) {
  cudaEvent_t start;
  cudaEvent_t stop;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&stop));
  check(cudaEventRecord(start, stream));
  queue_work();
  check(cudaEventRecord(stop, stream));
  check(cudaEventSynchronize(stop));
  check(cudaGetLastError());
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start, stop));
  check(cudaEventDestroy(start));
  check(cudaEventDestroy(stop));
  return milliseconds;
}

}  // namespace knap::bench::nvcc
