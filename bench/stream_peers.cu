#include "cuda_peers.hpp"
#include "cuda_timing.cuh"

namespace knap::bench::nvcc {
namespace {

__global__ void __launch_bounds__(256) add_one(float* x) { x[threadIdx.x] += 1; }

cudaGraphExec_t chain_of(float* x, int count) {
  cudaGraph_t graph;
  check(cudaGraphCreate(&graph, 0));
  void* arguments[] = {&x};
  const cudaKernelNodeParams launch{
      reinterpret_cast<void*>(add_one), dim3(1), dim3(256), 0, arguments, nullptr};
  cudaGraphNode_t last;
  for (int i = 0; i < count; ++i) {
    const cudaGraphNode_t before = i == 0 ? nullptr : last;
    check(cudaGraphAddKernelNode(&last, graph, &before, i == 0 ? 0 : 1, &launch));
  }
  cudaGraphExec_t runnable;
  check(cudaGraphInstantiate(&runnable, graph));
  return runnable;
}

}  // namespace

double replay_graph(float* x, int count) {
  static const cudaGraphExec_t graph = chain_of(x, count);
  return timed([&] { check(cudaGraphLaunch(graph, stream)); });
}

double copy_pinned(void* on_device, int64_t bytes, bool uploads) {
  static void* host = nullptr;
  if (host == nullptr) check(cudaMallocHost(&host, bytes));
  return timed([&] {
    check(cudaMemcpyAsync(uploads ? on_device : host, uploads ? host : on_device, bytes,
                          cudaMemcpyDefault, stream));
  });
}

}  // namespace knap::bench::nvcc
