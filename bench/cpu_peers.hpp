// Built with OpenMP and -O3 -march=native.
#pragma once

#include <cstdint>

namespace knap::bench::openmp {

void saxpy(float a, const float* x, float* y, int64_t count);
void mandelbrot(float scale, int* steps, int side);

}  // namespace knap::bench::openmp
