// Stockham's FFT as a user might write it with pull arrays, one signal to a group.
#pragma once

#include <cmath>
#include <knap/knap.hpp>
#include <numbers>

namespace knap::bench {

inline constexpr int fft_points = 256;

inline Var<Vec2f> times(const Var<Vec2f>& a, const Var<Vec2f>& b) {
  return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};
}

inline Pull<Vec2f> stockham(Pull<Vec2f> a, const View<const Vec2f>& roots) {
  for (int done = 1; done < fft_points; done *= 2) {
    const auto [low, high] = halve(a);
    a = workgroup::force(workgroup::generate(fft_points, [&, low = low, high = high](Index i) {
      const Index k = i % done;
      const Index pair = i / (2 * done) * done + k;
      const Var<Vec2f> turned = times(high[pair], roots[k * (fft_points / 2 / done)]);
      return low[pair] + select((i & done) == 0, turned, -turned);
    }));
  }
  return a;
}

inline auto fft_kernel() {
  return Kernel{"fft", [](View<const Vec2f, 2> in, View<const Vec2f> roots, View<Vec2f, 2> out) {
                  workgroup::copy(
                      stockham(block(in.row(group_id()), fft_points, 0, Vec2f{}), roots),
                      out.row(group_id()));
                }};
}

inline std::vector<Vec2f> roots_of_unity() {
  std::vector<Vec2f> roots;
  for (int k = 0; k < fft_points; ++k) {
    const float angle = 2 * std::numbers::pi_v<float> * static_cast<float>(k) / fft_points;
    roots.push_back({std::cos(angle), -std::sin(angle)});
  }
  return roots;
}

}  // namespace knap::bench
