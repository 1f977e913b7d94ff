#pragma once

#include <knap/diff.hpp>

#include "support/conformance.hpp"

namespace knap::test {

/// Each derivative of `f` at `x`, in reverse mode and then in forward mode. `f` also gets `n`,
/// which is known only at run time.
template <class T, size_t N, class F>
std::array<std::array<T, N>, 2> gradients_of(Conformance& test, const std::array<T, N>& x, int n,
                                             F f) {
  using Point = std::array<T, N>;
  const Kernel kernel{"gradients", [f](Var<Point> at, Var<int> count, View<Point> out) {
                        const auto of_point = [&](Var<Point> p) { return f(p, count); };
                        out[0] = grad(of_point, at);
                        for (const auto& i : range(static_cast<int>(N))) {
                          Var<Point> direction;
                          direction[i] = 1;
                          out[1][i] = jvp(of_point, at, direction).second;
                        }
                      }};
  const auto out = test.dev.zeros<Point>(2);
  test.launch(kernel, Items{1}, x, n, out);
  const std::vector<Point> both = out.download();
  return {both[0], both[1]};
}

template <class T, size_t N, class F>
void expect_gradient(Conformance& test, const std::array<T, N>& x, int n,
                     const std::array<T, N>& wanted, F f,
                     std::source_location here = std::source_location::current()) {
  const testing::ScopedTrace trace(here.file_name(), static_cast<int>(here.line()), "");
  for (const std::array<T, N>& got : gradients_of(test, x, n, f)) {
    for (size_t i = 0; i < N; ++i)
      EXPECT_NEAR(got[i], wanted[i],
                  (sizeof(T) == 4 ? 2e-5 : 1e-7) * std::max<T>(std::abs(wanted[i]), 1))
          << "in " << i;
  }
}

/// For a function that also takes host values.
template <size_t N, class F>
void expect_differences(Conformance& test, const std::array<double, N>& x, F f,
                        std::source_location here = std::source_location::current()) {
  std::array<double, N> wanted{};
  for (size_t i = 0; i < N; ++i) {
    constexpr double step = 1e-5;
    std::array<double, N> above = x, below = x;
    above[i] += step;
    below[i] -= step;
    wanted[i] = (f(above) - f(below)) / (2 * step);
  }
  expect_gradient(test, x, 0, wanted, [f](auto p, auto) { return f(p); }, here);
}

}  // namespace knap::test
