#include "cpu_peers.hpp"

#include <algorithm>

#include "problems.hpp"

namespace knap::bench::openmp {

void saxpy(float a, const float* __restrict x, float* __restrict y, int64_t count) {
#pragma omp parallel for simd schedule(static)
  for (int64_t i = 0; i < count; ++i) y[i] = a * x[i] + y[i];
}

void stencil(const float* __restrict in, float* __restrict out, int side) {
  const auto row = [&](int z, int y) {
    return in + (std::clamp(z, 0, side - 1) * side + std::clamp(y, 0, side - 1)) * side;
  };
#pragma omp parallel for collapse(2) schedule(static)
  for (int z = 0; z < side; ++z) {
    for (int y = 0; y < side; ++y) {
      const float *own = row(z, y), *front = row(z, y - 1), *back = row(z, y + 1),
                  *below = row(z - 1, y), *above = row(z + 1, y);
      float* to = out + (own - in);
      const auto cell = [&](int x, float sides) {
        to[x] = 0.25F * own[x] + 0.125F * (sides + front[x] + back[x] + below[x] + above[x]);
      };
      cell(0, own[0] + own[1]);
#pragma omp simd
      for (int x = 1; x < side - 1; ++x) cell(x, own[x - 1] + own[x + 1]);
      cell(side - 1, own[side - 2] + own[side - 1]);
    }
  }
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
