#include "stencil.hpp"

#include <cstdio>
#include <numbers>

// A cosine that fits the box keeps its shape, and fades by a known factor in each step.
int main() {
  using namespace example;
  constexpr int steps = 20;
  const Extents box{20, 30, 44};
  const Device dev = Device::open();
  const auto angle = [&](int d) { return static_cast<float>(std::numbers::pi) * (d + 1) / box[d]; };
  const auto wave = generate(dev, box, [&](Index z, Index y, Index x) {
    return cos(angle(0) * (z + 0.5F)) * cos(angle(1) * (y + 0.5F)) * cos(angle(2) * (x + 0.5F));
  });
  Buffer<float, 3> now = evaluate(wave), next = dev.alloc<float>(box[0], box[1], box[2]);
  for (int step = 0; step < steps; ++step) {
    diffuse(dev, now, next);
    std::swap(now, next);
  }

  const float fade =
      std::pow((1 + std::cos(angle(0)) + std::cos(angle(1)) + std::cos(angle(2))) / 4, steps);
  const float error =
      sum(transform(now, wave, [&](auto got, auto start) { return abs(got - fade * start); })) /
      now.size();
  std::printf("the wave has faded to %.4f, with a mean error of %.1e\n", fade, error);
  return error < 1e-5F ? 0 : 1;
}
