#include <cmath>

#include "demo.hpp"

using namespace knap;

namespace demo {
namespace {

constexpr int height = 1200;
constexpr int width = 1600;
constexpr int most_steps = 256;
constexpr float scale = 3.2F / width;
constexpr float left = -2.25F;
constexpr float top = -1.2F;

/// It rounds exactly as the plain loop does, so the two pictures must be the same.
auto mandelbrot_kernel() {
  const auto body = [](View<int, 2> steps) {
    const Var<float> cx = item_id(1) * scale + left;
    const Var<float> cy = item_id(0) * scale + top;
    Var<float> x;
    Var<float> y;
    Var<int> n;
    while_([&] { return n < most_steps && x * x + y * y <= 4; },
           [&] {
             const auto next_x = x * x - y * y + cx;
             y = 2 * x * y + cy;
             x = next_x;
             ++n;
           });
    steps(item_id(0), item_id(1)) = n;
  };
  return Kernel{"mandelbrot", body, {.math = Math::reproducible}};
}

int plain_steps(int row, int col) {
  const float cx = static_cast<float>(col) * scale + left;
  const float cy = static_cast<float>(row) * scale + top;
  float x = 0;
  float y = 0;
  int n = 0;
  for (; n < most_steps && x * x + y * y <= 4; ++n) {
    const float next_x = x * x - y * y + cx;
    y = 2 * x * y + cy;
    x = next_x;
  }
  return n;
}

Image coloured(const std::vector<int>& steps) {
  Image image{height, width, 3, {}};
  for (const int n : steps) {
    const float t = n == most_steps ? 0 : std::sqrt(static_cast<float>(n) / most_steps);
    for (const float level : {t * t * 2.5F, t * 1.3F, std::sqrt(t) * (1.2F - t)}) {
      image.bytes.push_back(static_cast<uint8_t>(255 * std::min(level, 1.0F)));
    }
  }
  return image;
}

}  // namespace

Outcome draw_mandelbrot(const Device& dev) {
  const auto kernel = mandelbrot_kernel();
  const Buffer<int, 2> steps = dev.alloc<int>(height, width);
  const auto draw = [&] { dev.launch(kernel, Items{height, width}, steps); };
  draw();  // the first launch compiles
  const Milliseconds device_time = dev.time(draw);

  std::vector<int> wanted(size_t{height} * width);
  const Milliseconds loop_time = time_of([&] {
    for (int i = 0; i < height * width; ++i) wanted[i] = plain_steps(i / width, i % width);
  });
  const std::vector<int> got = steps.download();
  return {coloured(got), device_time, loop_time, got == wanted};
}

}  // namespace demo
