// The shapes and the unrolling here are the fastest of a dozen or so that were tried on an H100.
#include <cublas_v2.h>

#include "cuda_peers.hpp"
#include "cuda_timing.cuh"
#include "problems.hpp"

namespace knap::bench::nvcc {
namespace {

constexpr float one = 1, zero = 0;

void check_blas(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}

cublasHandle_t blas() {
  static cublasHandle_t handle = nullptr;
  if (handle == nullptr) check_blas(cublasCreate(&handle));
  check_blas(cublasSetStream(handle, stream));
  return handle;
}

constexpr int planes_each = 2;

__global__ void __launch_bounds__(256)
    stencil_kernel(const float* __restrict__ in, float* __restrict__ out, int side) {
  const int x = 4 * (blockIdx.x * 32 + threadIdx.x), y = blockIdx.y * 8 + threadIdx.y;
  const int first = blockIdx.z * planes_each;
  const auto four = [&](int z, int row) {
    return *reinterpret_cast<const float4*>(in + (z * side + row) * side + x);
  };
  float4 below = four(max(first - 1, 0), y), c = four(first, y);
#pragma unroll
  for (int k = 0; k < planes_each; ++k) {
    const int z = first + k, i = (z * side + y) * side + x;
    const float4 above = four(min(z + 1, side - 1), y), front = four(z, max(y - 1, 0)),
                 back = four(z, min(y + 1, side - 1));
    const float left = x > 0 ? in[i - 1] : c.x, right = x + 4 < side ? in[i + 4] : c.w;
    *reinterpret_cast<float4*>(out + i) = {
        0.25F * c.x + 0.125F * (left + c.y + front.x + back.x + below.x + above.x),
        0.25F * c.y + 0.125F * (c.x + c.z + front.y + back.y + below.y + above.y),
        0.25F * c.z + 0.125F * (c.y + c.w + front.z + back.z + below.z + above.z),
        0.25F * c.w + 0.125F * (c.z + right + front.w + back.w + below.w + above.w)};
    below = c;
    c = above;
  }
}

constexpr int nbody_threads = 512, nbody_tile = 2048;

__global__ void __launch_bounds__(nbody_threads, 1)
    nbody_kernel(const float4* __restrict__ bodies, float3* __restrict__ out, int count) {
  __shared__ float4 tile[nbody_tile];
  const int id = blockIdx.x * nbody_threads + threadIdx.x;
  const float4 own = bodies[id];
  float3 total{};
  for (int first = 0; first < count; first += nbody_tile) {
    for (int i = 0; i < nbody_tile; i += nbody_threads)
      tile[i + threadIdx.x] = bodies[first + i + threadIdx.x];
    __syncthreads();
#pragma unroll 8
    for (const float4 other : tile) {
      const float x = other.x - own.x, y = other.y - own.y, z = other.z - own.z;
      const float inverse = rsqrtf(fmaf(z, z, fmaf(y, y, fmaf(x, x, softening))));
      const float pull = other.w * inverse * (inverse * inverse);
      total = {total.x + x * pull, total.y + y * pull, total.z + z * pull};
    }
    __syncthreads();
  }
  out[id] = total;
}

}  // namespace

double transpose(const float* in, float* out) {
  constexpr int n = transpose_side;
  return timed([&, handle = blas()] {
    check_blas(
        cublasSgeam(handle, CUBLAS_OP_T, CUBLAS_OP_N, n, n, &one, in, n, &zero, out, n, out, n));
  });
}

double sgemm(const float* a, const float* b, float* c) {
  constexpr int n = sgemm_side;
  return timed([&, handle = blas()] {
    check_blas(
        cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, b, n, a, n, &zero, c, n));
  });
}

double copy(const float* in, float* out, int64_t count) {
  return timed([&] {
    check(cudaMemcpyAsync(out, in, count * sizeof(float), cudaMemcpyDeviceToDevice, stream));
  });
}

double stencil(const float* in, float* out, int side) {
  const dim3 grid(side / 128, side / 8, side / planes_each);
  return timed([&] { stencil_kernel<<<grid, dim3(32, 8), 0, stream>>>(in, out, side); });
}

double nbody(const float* bodies, float* accelerations, int count) {
  return timed([&] {
    nbody_kernel<<<count / nbody_threads, nbody_threads, 0, stream>>>(
        reinterpret_cast<const float4*>(bodies), reinterpret_cast<float3*>(accelerations), count);
  });
}

}  // namespace knap::bench::nvcc
