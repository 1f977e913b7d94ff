#include "library/fft/butterflies.hpp"

#include <numbers>

#include "ir/evaluate.hpp"
#include "library/fft/roots.hpp"

namespace knap::library::fft {
namespace {

Real binary(ScalarOp operation, Real a, Real b) {
  return {detail::apply(operation, type_of(a.ref), {a.ref, b.ref})};
}

/// `z` times exp(-2 pi i k / n).
Complex turned(Complex z, int k, int n) {
  if (k == 0) return z;
  if (4 * k == n) return {z.im, -z.re};
  constexpr double diagonal = std::numbers::sqrt2 / 2;
  if (8 * k == n) return minus_i_times(z, z) * diagonal;
  if (8 * k == 3 * n) return plus_i_times(z, z) * -diagonal;
  const HostComplex w = root_of_unity(k, n);
  return {z.re * w.real() - z.im * w.imag(), z.re * w.imag() + z.im * w.real()};
}

/// Outputs `k` and `n - k` share their products.
std::vector<Complex> of_odd_prime(const std::vector<Complex>& x) {
  const auto n = static_cast<int>(x.size());
  std::vector<Complex> sums, differences, result(x.size(), x[0]);
  for (int j = 1; 2 * j < n; ++j) {
    sums.push_back(x[j] + x[n - j]);
    differences.push_back(x[j] - x[n - j]);
    result[0] = result[0] + sums.back();
  }
  for (int k = 1; 2 * k < n; ++k) {
    Complex even = x[0], odd = x[0];
    for (int j = 1; 2 * j < n; ++j) {
      const HostComplex w = root_of_unity(int64_t{j} * k, n);
      even = even + sums[j - 1] * w.real();
      const Complex term = differences[j - 1] * w.imag();
      odd = j == 1 ? term : odd + term;
    }
    result[k] = plus_i_times(even, odd);
    result[n - k] = minus_i_times(even, odd);
  }
  return result;
}

/// Transforms of length `a`, and then of length `n / a`. If the two share no factor, Good's order
/// of the indices needs no twiddle factors between them.
std::vector<Complex> of_product(const std::vector<Complex>& x, int a, bool are_coprime) {
  const auto n = static_cast<int>(x.size()), b = n / a;
  std::vector<std::vector<Complex>> rows(static_cast<size_t>(a));
  for (int j = 0; j < b; ++j) {
    std::vector<Complex> column;
    for (int i = 0; i < a; ++i) column.push_back(x[(i * b + j * (are_coprime ? a : 1)) % n]);
    column = butterfly(column);
    for (int k = 0; k < a; ++k) rows[k].push_back(turned(column[k], are_coprime ? 0 : j * k, n));
  }
  for (std::vector<Complex>& row : rows) row = butterfly(row);
  std::vector<Complex> result;
  for (int k = 0; k < n; ++k) result.push_back(rows[k % a][are_coprime ? k % b : k / a]);
  return result;
}

}  // namespace

Real operator+(Real a, Real b) { return binary(ScalarOp::add, a, b); }
Real operator-(Real a, Real b) { return binary(ScalarOp::sub, a, b); }
Real operator*(Real a, Real b) { return binary(ScalarOp::mul, a, b); }
Real operator-(Real a) { return {detail::apply(ScalarOp::neg, type_of(a.ref), {a.ref})}; }

Real operator*(Real a, double b) {
  const Scalar type = type_of(a.ref);
  return a * Real{detail::constant(
                 type, ir::evaluate(ScalarOp::convert, Scalar::f64, type, ir::to_bits(b)))};
}

Complex Complex::of(const Scalars& value) {
  return {{value[0]}, {value.size() > 1 ? value[1] : detail::constant(type_of(value[0]), 0)}};
}

Complex Complex::zero(Scalar type) { return of({detail::constant(type, 0)}); }

std::vector<Complex> butterfly(const std::vector<Complex>& x) {
  const auto n = static_cast<int>(x.size());
  if (n == 1) return x;
  if (n == 2) return {x[0] + x[1], x[0] - x[1]};
  int prime = 2, power = 1;
  while (n % prime != 0) ++prime;
  if (prime == n) return of_odd_prime(x);
  while (n / power % prime == 0) power *= prime;
  if (power < n) return of_product(x, power, true);
  return of_product(x, n % 8 == 0 ? 4 : prime, false);
}

}  // namespace knap::library::fft
