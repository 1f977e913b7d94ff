// Built with OpenMP and -O3 -march=native.
#pragma once

#include <cstdint>

namespace knap::bench::openmp {

void saxpy(float a, const float* x, float* y, int64_t count);
void black_scholes(const float* spot, const float* strike, const float* years, float* call,
                   float* put);
void stencil(const float* in, float* out, int side);
void mandelbrot(float scale, int* steps, int side);

}  // namespace knap::bench::openmp
