// knap's side of each row, as a user would write it.
#pragma once

#include <knap/knap.hpp>

#include "problems.hpp"

namespace knap::bench {

inline auto saxpy_kernel() {
  return Kernel{"saxpy",
                [](Var<float> a, View<const float> x, View<float> y) {
                  const Index i = item_id();
                  y[i] = a * x[i] + y[i];
                },
                {.parameter_names = {"a", "x", "y"}}};
}

inline auto block_sum_kernel() {
  return Kernel{"block_sum",
                [](View<const Vec4f> in, View<float> sums) {
                  const Shared<float> partial(block_threads / subgroup::size(), "partial");
                  const Index first = group_id() * (block_threads * block_loads) + local_id();
                  Var<float> sum{0, "sum"};
                  for (int k = 0; k < block_loads; ++k) {
                    const Var<Vec4f> four = in[first + k * block_threads];
                    sum += (four.x + four.y) + (four.z + four.w);
                  }
                  sum = subgroup::reduce(sum);
                  if_(subgroup::lane() == 0, [&] { partial[subgroup::id()] = sum; });
                  barrier();
                  if_(local_id() == 0, [&] {
                    Var<float> total{0, "total"};
                    for (const auto& each : partial) total += each;
                    sums[group_id()] = total;
                  });
                },
                {.parameter_names = {"in", "sums"}}};
}

inline auto mandelbrot_kernel() {
  return Kernel{"mandelbrot",
                [](Var<float> scale, View<int, 2> steps) {
                  const Var<float> cx{item_id(1) * scale + mandelbrot_left, "cx"};
                  const Var<float> cy{item_id(0) * scale + mandelbrot_top, "cy"};
                  Var<float> x{0, "x"};
                  Var<float> y{0, "y"};
                  Var<int> n{0, "n"};
                  while_([&] { return n < mandelbrot_steps && x * x + y * y <= 4; },
                         [&] {
                           const auto next_x = x * x - y * y + cx;
                           y = 2 * x * y + cy;
                           x = next_x;
                           ++n;
                         });
                  steps(item_id(0), item_id(1)) = n;
                },
                {.parameter_names = {"scale", "steps"}}};
}

/// Two compilers may fuse different multiplies, which changes a few points on the set's edge.
inline bool same_picture(const std::vector<int>& a, const std::vector<int>& b) {
  size_t different = 0;
  for (size_t i = 0; i < a.size(); ++i) different += a[i] != b[i] ? 1 : 0;
  return a.size() == b.size() && different < a.size() / 200;
}

}  // namespace knap::bench
