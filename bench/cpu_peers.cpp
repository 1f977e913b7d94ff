#include "cpu_peers.hpp"

#include "problems.hpp"

namespace knap::bench::openmp {

void saxpy(float a, const float* __restrict x, float* __restrict y, int64_t count) {
#pragma omp parallel for simd schedule(static)
  for (int64_t i = 0; i < count; ++i) y[i] = a * x[i] + y[i];
}

void mandelbrot(float scale, int* steps, int side) {
#pragma omp parallel for schedule(dynamic)
  for (int row = 0; row < side; ++row) {
#pragma omp simd
    for (int col = 0; col < side; ++col) {
      const float cx = static_cast<float>(col) * scale + mandelbrot_left;
      const float cy = static_cast<float>(row) * scale + mandelbrot_top;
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
  }
}

}  // namespace knap::bench::openmp
