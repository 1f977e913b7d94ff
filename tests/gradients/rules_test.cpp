// The rules of math functions, matrices and users' functions.
#include <knap/complex.hpp>
#include <knap/linalg.hpp>

#include "gradients/gradients.hpp"

namespace knap::test {
namespace {

using std::array;

TEST_P(Conformance, EachMathFunctionHasItsDerivative) {
  if (!dev.target().has_double) GTEST_SKIP() << "this device has no double";
  using std::exp, std::exp2, std::expm1, std::log, std::log2, std::log10, std::log1p, std::sin,
      std::cos, std::tan, std::asin, std::acos, std::atan, std::sinh, std::cosh, std::tanh,
      std::asinh, std::acosh, std::atanh, std::erf, std::erfc, std::lgamma, std::tgamma, std::cbrt,
      std::pow, std::atan2, std::hypot, std::fmod, std::remainder, std::copysign, std::ldexp,
      std::round, std::sqrt, std::fma;
  expect_differences(*this, array{0.3, -0.4, 0.5, 1.7, 2.5, 0.2, -1.3, 0.6, 0.9}, [](auto x) {
    return exp(x[0]) + exp2(x[1]) + expm1(x[2]) + log(x[3]) + log2(x[4]) + log10(x[5]) +
           sin(x[6]) * cos(x[7]) + log1p(x[8]);
  });
  expect_differences(*this, array{0.3, -0.4, 0.5, -1.7, 2.5, 0.2, -1.3, 1.6, 0.7, -0.8},
                     [](auto x) {
                       return tan(x[0]) + asin(x[1]) + acos(x[2]) + atan(x[3]) + sinh(x[4]) +
                              cosh(x[5]) + asinh(x[6]) + acosh(x[7]) + atanh(x[8]) + tanh(x[9]);
                     });
  expect_differences(*this, array{0.3, -0.4, -2.4, 3.7, -2.5, 0.6, 1.3, -1.6, 0.7, -0.8},
                     [](auto x) {
                       return erf(x[0]) + erfc(x[1]) + lgamma(x[2]) + tgamma(x[3]) + cbrt(x[4]) +
                              pow(x[5], x[6]) + atan2(x[7], x[8]) + hypot(x[9], x[0]);
                     });
  expect_differences(*this, array{7.3, -2.0, 5.5, 2.0, -1.5, 0.6, 9.0, 2.2}, [](auto x) {
    return fmod(x[0], x[1]) + remainder(x[2], x[3]) + copysign(x[4], x[5]) + ldexp(x[5], 3) +
           round(x[7]) + sqrt(x[6]) / x[7] + fma(x[0], x[2], x[4]);
  });
}

TEST_P(Conformance, MathFunctionsKeepTheirDerivativesAtTheEdges) {
  expect_gradient(*this, array{0.0F, 0.0F, -2.0F, 0.0F, 2.0F, 0.0F, 12.0F, 4.0F}, 0,
                  {0, 1, 12, 0, 0, 0, 0.0625F, -0.0625F}, [](auto x, auto) {
                    Var<int> exponent = 0;
                    return pow(x[0], 0.0F) + pow(x[1], 1.0F) + pow(x[2], 3.0F) + pow(x[3], x[4]) +
                           hypot(x[5], x[5]) + atan2(x[5], x[5]) + frexp(x[6], &exponent) +
                           rsqrt(x[7]);
                  });
  for (const auto& each : gradients_of(*this, array{20.0F, -0.0F, -40.0F}, 0, [](auto x, auto) {
         return tanh(x[0]) + sqrt(x[1]) + expm1(x[2]);
       })) {
    EXPECT_NEAR(each[0] / (4 * std::exp(-40.0)), 1, 1e-5);
    EXPECT_EQ(each[1], INFINITY);
    EXPECT_NEAR(each[2] / std::exp(-40.0), 1, 1e-5);
  }
}

TEST_P(Conformance, ComplexFunctionsHaveTheirDerivatives) {
  if (!dev.target().has_double) GTEST_SKIP() << "this device has no double";
  expect_differences(*this, array{0.3, -0.4, 1.5, 0.7}, []<class X>(X x) {
    using C = detail::VarIf<std::complex<double>, X>;
    const C z(x[0], x[1]), w(x[2], x[3]);
    return real(exp(z) + log(w) * sqrt(z) + pow(z, w)) + imag(sin(z) / cos(w)) + abs(w) * arg(z);
  });
}

template <int N, class X>
auto matrix_from(const X& x) {
  detail::VarIf<Mat<double, N, N>, X> m{};
  for (int i = 0; i < N * N; ++i) m(i / N, i % N) = x[i];
  return m;
}

template <class M>
auto weighted(const M& m) {
  detail::EntryLike<M> total = 0;
  constexpr int n = detail::rows_of<M>;
  for (int i = 0; i < n * n; ++i) total += m(i / n, i % n) * (i * i % 7 + 1);
  return total;
}

TEST_P(Conformance, DecompositionsHaveTheirDerivatives) {
  if (!dev.target().has_double) GTEST_SKIP() << "this device has no double";
  // Jacobi's method does nothing to a diagonal matrix.
  const array<double, 9> diagonal_matrix{3, 0, 0, 0, 1, 0, 0, 0, 2},
      identity{1, 0, 0, 0, 1, 0, 0, 0, 1};
  const array<double, 9> general{1, 0.2, -0.5, 0.3, 2, 0.1, 0.4, -0.7, 0.6};
  for (const auto& m : {diagonal_matrix, general}) {
    expect_differences(*this, m, [](auto x) {
      const auto [u, s, v] = svd(matrix_from<3>(x));
      const auto [values, vectors] = eigen_symmetric(matrix_from<3>(x));
      return weighted(u * diagonal(s * s) * transpose(v)) +
             weighted(vectors * diagonal(values * values * values) * transpose(vectors));
    });
  }
  for (const auto& m : {identity, general}) {
    expect_differences(*this, m, [](auto x) {
      const auto [r, s] = polar(matrix_from<3>(x));
      const auto values = svd(matrix_from<3>(x)).s;
      return weighted(r) + 2 * weighted(s) + dot(values, values);
    });
  }
  expect_differences(*this, array{1.0, 0.0, 0.0, 1.0},
                     [](auto x) { return weighted(polar(matrix_from<2>(x)).r); });
}

TEST_P(Conformance, SystemsHaveTheirDerivativesAtZeros) {
  if (!dev.target().has_double) GTEST_SKIP() << "this device has no double";
  expect_differences(*this, array{0.0, 0.0, 3.0, 4.0},
                     [](auto x) { return determinant(matrix_from<2>(x)); });
  expect_differences(*this, array{500.0, 2.0, 1.0, 3.0, 0.0, 0.0, 0.4}, []<class X>(X x) {
    const detail::VarIf<Vec<double, 2>, X> b{x[4], x[5]};
    return solve(matrix_from<2>(x), b).y + weighted(inverse(matrix_from<2>(x))) +
           x[6] * weighted(cholesky(matrix_from<2>(x)));
  });
}

TEST_P(Conformance, AFunctionsOwnRuleServesBothModes) {
  const Function root{"root", [](Var<float> x, Var<float> scale) {
                        return scale * bit_cast<float>(bit_cast<uint32_t>(sqrt(x)));
                      }};
  const auto forward = root.with_jvp([](auto x, auto scale, auto dx, auto dscale) {
    return scale * dx / (2 * sqrt(x)) + dscale * sqrt(x);
  });
  const auto backward = root.with_vjp([](auto x, auto scale, auto seed) {
    return std::tuple(scale * seed / (2 * sqrt(x)), seed * sqrt(x));
  });
  for (const auto& each : {forward, backward}) {
    expect_gradient(*this, array{4.0F, 3.0F}, 0, {0.75F, 2},
                    [=](auto x, auto) { return each(x[0], x[1]); });
    expect_gradient(*this, array{4.0F, 3.0F}, 0, {-3.0F / 32, 0.25F}, [=](auto x, auto) {
      return grad([&](auto a) { return each(a, x[1]); }, x[0]);
    });
  }
  const auto straight = Function{"quantise", [](Var<float> x) { return rint(x); }}.with_vjp(
      [](auto, auto seed) { return seed; }, RuleCheck::none);
  expect_gradient(*this, array{2.2F}, 0, {4},
                  [=](auto x, auto) { return straight(x[0]) * straight(x[0]); });
}

}  // namespace
}  // namespace knap::test
