// Built with nvcc. Pointers are to device memory, and each call gives the milliseconds it took.
#pragma once

#include <cstdint>

namespace knap::bench::nvcc {

void use_device(int number);

double cub_saxpy(float a, const float* x, float* y, int64_t count);
double block_sum(const float* in, float* sums, int blocks);
double black_scholes(const float* spot, const float* strike, const float* years, float* call,
                     float* put);
double mandelbrot(float scale, int* steps, int side);
double transpose(const float* in, float* out);
double sgemm(const float* a, const float* b, float* c);
double copy(const float* in, float* out, int64_t count);
double stencil(const float* in, float* out, int side);
double nbody(const float* bodies, float* accelerations, int count);
/// A graph of `count` launches in a row, each of which adds 1 to 256 floats. The first call builds
/// it.
double replay_graph(float* x, int count);
/// Between the device and pinned memory of the peer's own, of one size on every call.
double copy_pinned(void* on_device, int64_t bytes, bool uploads);
/// Launches an empty kernel `count` times with cuLaunchKernel, and waits.
void launch_empty(float a, const float* x, float* y, int count);

}  // namespace knap::bench::nvcc
