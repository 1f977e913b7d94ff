// The elementary functions of one complex number, with the special cases of C's Annex G.
#pragma once

#include "library/math/complex_parts.hpp"
#include "library/math/logarithms.hpp"
#include "library/math/trigonometry.hpp"

namespace knap::library::math {

/// Beyond this, exp(x) overflows even when multiplied by the smallest denormal.
template <class T>
inline constexpr T farthest_complex_exponent = (bias<T> + farthest_power<T>)*std::numbers::ln2_v<T>;

/// Multiplies by i^quadrant.
template <class T>
Complex<T> turned(const Complex<T>& z, const Var<int>& quadrant) {
  const Complex<T> once = select(quadrant & 1, Complex<T>{-z.imag(), z.real()}, z);
  const Var<T> sign = bit_cast<T>(cast<Bits<T>>(quadrant) << (8 * sizeof(T) - 2));
  return {mul_sign(once.real(), sign), mul_sign(once.imag(), sign)};
}

/// cos(x) + i sin(x)
template <class T>
Complex<T> cis(const Var<T>& x) {
  if (uses_approximations<T>()) return {cos_of(x), sin_of(x)};
  const Angle<T> angle = reduce_angle<T>(abs(x));
  const Complex<T> unit = turned<T>({small_cos(angle.rest), small_sin(angle.rest)}, angle.quadrant);
  return {unit.real(), mul_sign(unit.imag(), x)};
}

/// The direction that C gives exp(x + iy) when y is not finite: the result is zero if x is
/// -infinity, and (infinity, NaN) if x is infinity.
template <class T>
Complex<T> unknown_direction(const Var<T>& x) {
  return {select(isinf(x), T{1}, not_a_number<T>),
          select(x == -infinity<T>, T{1}, not_a_number<T>)};
}

template <class T>
Complex<T> complex_exp(Complex<T> z) {
  const Var<T> x = z.real();
  const Var<T> y = z.imag();
  if (uses_approximations<T>()) return cis(y) * exp_of(x);
  const Exponential<T> e = exponential(within(x, farthest_complex_exponent<T>));
  const Parts<T> size{1 + e.excess, e.exponent};
  const Complex<T> unit = select(isfinite(y), cis(y), unknown_direction(x));
  return {scaled_product(size, unit.real()), select(y == 0, y, scaled_product(size, unit.imag()))};
}

/// cosh(y) and sinh(y), each times a factor.
template <class T>
std::array<Var<T>, 2> hyperbolic_products(const Var<T>& y, const Var<T>& for_cosh,
                                          const Var<T>& for_sinh) {
  if (uses_approximations<T>()) return {cosh_of(y) * for_cosh, sinh_of(y) * for_sinh};
  const Var<T> size = abs(y);
  const Exponential<T> e = exponential(at_most(size, farthest_complex_exponent<T>));
  const Var<T> rising = 1 + e.excess;
  const Var<T> falling =
      reciprocal(rising) * power_of_two<T>(-2 * clamp(e.exponent, 0, Limits<T>::digits));
  const Parts<T> cosh{rising + falling, e.exponent - 1};
  const Parts<T> sinh{
      mul_sign<T>(select(size < 1, odd_polynomial(size, Derived<T>::sinh), rising - falling), y),
      select(size < 1, 0, e.exponent - 1)};
  // A zero factor gives zero even if the other is NaN.
  return {select(for_cosh == 0, for_cosh, scaled_product(cosh, for_cosh)),
          select(both(for_sinh == 0, isnan(y)), T{0},
                 select(both(y == 0, isnan(for_sinh)), T{0}, scaled_product(sinh, for_sinh)))};
}

/// `cis(x)` for sin(x + iy) and cos(x + iy), which are infinite if y is, whatever x is.
template <class T>
Complex<T> circular_factors(const Complex<T>& z) {
  return select(isfinite(z.real()), cis(z.real()), unknown_direction<T>(abs(z.imag())));
}

template <class T>
Complex<T> complex_sin(Complex<T> z) {
  const Complex<T> unit = circular_factors(z);
  const auto [with_cosh, with_sinh] = hyperbolic_products(z.imag(), unit.imag(), unit.real());
  return {with_cosh, with_sinh};
}

template <class T>
Complex<T> complex_cos(Complex<T> z) {
  const Complex<T> unit = circular_factors(z);
  const auto [with_cosh, with_sinh] = hyperbolic_products<T>(z.imag(), unit.real(), -unit.imag());
  return {with_cosh, with_sinh};
}

/// A norm as (1 + excess) * 2^exponent, with 1 + excess within a factor of sqrt 2 of 1.
template <class T>
struct Norm {
  DoubleWord<T> excess;
  Var<int> exponent;
};

/// Near the unit circle nearly all digits of x^2 + y^2 - 1 cancel, so the squares must be exact.
template <class T>
Norm<T> norm_of(const Sides<T>& sides) {
  const DoubleWord<T> large = exact_product(sides.large, sides.large);
  const DoubleWord<T> small = exact_product(sides.small, sides.small);
  const DoubleWord<T> highs = fast_two_sum(large.high, small.high);
  const Var<int> power = parts_of_normal(highs.high, sqrt_half<T>).exponent;
  const DoubleWord<T> excess =
      cancelling_sum(fast_two_sum<T>(highs.high - power_of_two<T>(power), highs.low),
                     two_sum(large.low, small.low));
  const Var<T> scale = power_of_two<T>(-power);
  return {{excess.high * scale, excess.low * scale}, 2 * sides.exponent + power};
}

/// Returns `regular`, except that a `z` that is zero or not finite gives its special log |z|.
template <class T>
Var<T> with_log_limits(const Complex<T>& z, const Var<T>& regular) {
  return select(is_finite(z), select(is_zero(z), -infinity<T>, regular),
                select(is_infinite(z), infinity<T>, not_a_number<T>));
}

template <class T>
Complex<T> complex_log(Complex<T> z) {
  const Norm<T> norm = norm_of(sides_of(z));
  return {with_log_limits<T>(z, natural_log(norm.excess.high, norm.exponent) * 0.5),
          atan2_of(z.imag(), z.real())};
}

/// The larger part of the root is sqrt((|z| + |x|) / 2), in which nothing cancels.
template <class T>
Complex<T> complex_sqrt(Complex<T> z) {
  const Var<T> across = abs(z.real());
  const Var<T> up = abs(z.imag());
  const Var<int> half_power = parts_of<T>(max(across, up), 1).exponent >> 1;
  const Var<T> x = scaled<T>(across, -2 * half_power);
  const Var<T> y = scaled<T>(up, -2 * half_power);
  const Var<T> root = sqrt((sqrt(mad(x, x, y * y)) + x) * 0.5) * power_of_two<T>(half_power);
  const Var<T> large = select(is_infinite(z), infinity<T>, root);
  const Var<T> small = select(either(large == 0, up == infinity<T>), up, up / (2 * large));
  return {select(z.real() < 0, small, large),
          mul_sign<T>(select(z.real() < 0, large, small), z.imag())};
}

}  // namespace knap::library::math
