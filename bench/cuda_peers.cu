#include <cuda.h>
#include <dlfcn.h>

#include <cub/device/device_transform.cuh>

#include "cuda_peers.hpp"
#include "cuda_timing.cuh"
#include "problems.hpp"

namespace knap::bench::nvcc {
namespace {

struct Axpy {
  float a;
  __device__ float operator()(float x, float y) const { return a * x + y; }
};

__global__ void __launch_bounds__(block_threads)
    block_sum_kernel(const float4* __restrict__ in, float* __restrict__ sums) {
  __shared__ float partial[block_threads / 32];
  const float4* mine = in + blockIdx.x * (block_threads * block_loads) + threadIdx.x;
  float sum = 0;
#pragma unroll
  for (int k = 0; k < block_loads; ++k) {
    const float4 four = mine[k * block_threads];
    sum += (four.x + four.y) + (four.z + four.w);
  }
#pragma unroll
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down_sync(~0U, sum, distance);
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x != 0) return;
  float total = 0;
#pragma unroll
  for (const float each : partial) total += each;
  sums[blockIdx.x] = total;
}

__global__ void __launch_bounds__(256)
    mandelbrot_kernel(float scale, int* __restrict__ steps, int side) {
  const int col = blockIdx.x * 32 + threadIdx.x;
  const int row = blockIdx.y * 8 + threadIdx.y;
  if (row >= side || col >= side) return;
  const float cx = col * scale + mandelbrot_left;
  const float cy = row * scale + mandelbrot_top;
  float x = 0;
  float y = 0;
  int n = 0;
  for (; n < mandelbrot_steps && x * x + y * y <= 4; ++n) {
    const float next_x = x * x - y * y + cx;
    y = 2 * x * y + cy;
    x = next_x;
  }
  steps[row * side + col] = n;
}

__global__ void __launch_bounds__(256)
    black_scholes_kernel(const float4* __restrict__ spot, const float4* __restrict__ strike,
                         const float4* __restrict__ years, float4* __restrict__ call,
                         float4* __restrict__ put) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  const float4 s = spot[i], k = strike[i], t = years[i];
  float4 c, p;
  price_option(s.x, k.x, t.x, c.x, p.x);
  price_option(s.y, k.y, t.y, c.y, p.y);
  price_option(s.z, k.z, t.z, c.z, p.z);
  price_option(s.w, k.w, t.w, c.w, p.w);
  call[i] = c;
  put[i] = p;
}

__global__ void empty_kernel(float, const float*, float*) {}

}  // namespace

void use_device(int number) {
  check(cudaSetDevice(number));
  if (stream == nullptr) check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
}

double cub_saxpy(float a, const float* x, float* y, int64_t count) {
  const auto inputs = ::cuda::std::make_tuple(x, static_cast<const float*>(y));
  return timed([&] { check(cub::DeviceTransform::Transform(inputs, y, count, Axpy{a}, stream)); });
}

double block_sum(const float* in, float* sums, int blocks) {
  return timed([&] {
    block_sum_kernel<<<blocks, block_threads, 0, stream>>>(reinterpret_cast<const float4*>(in),
                                                           sums);
  });
}

double mandelbrot(float scale, int* steps, int side) {
  const dim3 grid((side + 31) / 32, (side + 7) / 8);
  return timed([&] { mandelbrot_kernel<<<grid, dim3(32, 8), 0, stream>>>(scale, steps, side); });
}

double black_scholes(const float* spot, const float* strike, const float* years, float* call,
                     float* put) {
  const auto fours = [](const float* floats) {
    return reinterpret_cast<float4*>(const_cast<float*>(floats));
  };
  return timed([&] {
    black_scholes_kernel<<<option_count / 1024, 256, 0, stream>>>(
        fours(spot), fours(strike), fours(years), fours(call), fours(put));
  });
}

void launch_empty(float a, const float* x, float* y, int count) {
  // Not linked, so that the program starts on a machine with no driver.
  static const auto launch = reinterpret_cast<decltype(&cuLaunchKernel)>(
      dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuLaunchKernel"));
  cudaFunction_t function;
  check(cudaGetFuncBySymbol(&function, reinterpret_cast<const void*>(empty_kernel)));
  void* arguments[] = {&a, &x, &y};
  for (int i = 0; i < count; ++i) {
    if (launch(function, 1, 1, 1, 32, 1, 1, 0, stream, arguments, nullptr) != CUDA_SUCCESS) {
      throw std::runtime_error("cuLaunchKernel failed");
    }
  }
  check(cudaStreamSynchronize(stream));
}

}  // namespace knap::bench::nvcc
