// Logarithms and powers. Each argument is reduced to 2^k (1 + f), with 1 + f within a factor of
// sqrt 2 of 1.
#pragma once

#include "library/math/exponentials.hpp"

namespace knap::library::math {

template <class T>
inline constexpr T sqrt_half = std::numbers::sqrt2_v<T> / 2;

/// log(1 + f) + k ln 2
template <class T>
Var<T> natural_log(const Var<T>& f, const Var<int>& exponent) {
  const Var<T> k = cast<T>(exponent);
  const Var<T> rest = mad(polynomial(f, Derived<T>::log), f * f, k * Derived<T>::ln_2[1]);
  return mad(k, Derived<T>::ln_2[0], f + rest);
}

/// Returns `regular`, except that an `x` that is not positive and finite gives its special
/// logarithm.
template <class T>
Var<T> with_log_limits(const Var<T>& x, const Var<T>& regular) {
  return select(x > 0, select(x < infinity<T>, regular, x),
                select(x == 0, -infinity<T>, not_a_number<T>));
}

template <class T>
Var<T> log_of(Var<T> x) {
  if (uses_approximations<T>())
    return hardware_approximation(Intrinsic::log2, x) * std::numbers::ln2_v<T>;
  const Parts<T> parts = parts_of(x, sqrt_half<T>);
  return with_log_limits(x, natural_log<T>(parts.mantissa - 1, parts.exponent));
}

/// The logarithm in another base, given the logarithms of 2 and of e in that base.
template <class T>
Var<T> log_in_base(const Var<T>& x, std::array<T, 2> of_two, std::array<T, 2> of_e) {
  if (uses_approximations<T>())
    return hardware_approximation(Intrinsic::log2, x) * (of_two[0] + of_two[1]);
  const Parts<T> parts = parts_of(x, sqrt_half<T>);
  const Var<T> f = parts.mantissa - 1;
  const Var<T> k = cast<T>(parts.exponent);
  Var<T> rest = mad(polynomial(f, Derived<T>::log) * f, of_e[0], of_e[1]) * f;
  if (of_two[1] != 0) rest = mad(k, of_two[1], rest);
  return with_log_limits(x, mad(k, of_two[0], mad(f, of_e[0], rest)));
}

template <class T>
Var<T> log2_of(Var<T> x) {
  return log_in_base<T>(x, {1, 0}, Derived<T>::log2_e);
}

template <class T>
Var<T> log10_of(Var<T> x) {
  return log_in_base(x, Derived<T>::log10_2, Derived<T>::log10_e);
}

template <class T>
Var<T> log1p_of(Var<T> x) {
  const Var<T> sum = 1 + x;
  const Var<int> k = parts_of_normal(sum, sqrt_half<T>).exponent;
  // f = x / 2^k + (1 / 2^k - 1) keeps the digits that the sum lost. Scaling by 4 avoids a denormal.
  const Var<T> scale = power_of_two<T>(2 - k);
  const Var<T> f = mad(x * scale, 0.25, mad(scale, 0.25, -1));
  return select(abs(x) < Limits<T>::epsilon() / 4, x, with_log_limits(sum, natural_log(f, k)));
}

/// `natural_log` in the extra precision that `pow` needs: as many extra digits as `T` has exponent
/// bits.
template <class T>
DoubleWord<T> wide_log(const Var<T>& f, const Var<int>& exponent) {
  using D = Derived<T>;
  const Var<T> inverse = reciprocal<T>(2 + f);
  const Var<T> ratio = wide_product(f, inverse).high;
  const DoubleWord<T> s{ratio, residual<T>(f - 2 * ratio, ratio, f) * inverse};  // f / (2 + f)

  const DoubleWord<T> square = wide_product(s, s);
  const DoubleWord<T> series = fast_two_sum<T>(
      D::two_thirds[0], mad(polynomial(square.high, D::wide_log), square.high, D::two_thirds[1]));
  const DoubleWord<T> rest = wide_product(wide_product(square, s), series);

  const Var<T> k = cast<T>(exponent);
  const DoubleWord<T> fraction = fast_two_sum<T>(2 * s.high, rest.high);
  const DoubleWord<T> all = fast_two_sum<T>(k * D::ln_2[0], fraction.high);
  const Var<T> low = mad(k, D::ln_2[1], mad(s.low, 2, rest.low) + fraction.low + all.low);
  return fast_two_sum(all.high, low);
}

/// The error is close enough to 1/2 ulp that a representable power comes out exact.
template <class T>
Parts<T> exp_of_wide(const DoubleWord<T>& x) {
  using D = Derived<T>;
  const Rounded<T> n = round_to_integer(x.high, D::log2_e[0]);
  const DoubleWord<T> r =
      fast_two_sum(mad(n.value, -D::ln_2[0], x.high), mad(n.value, -D::ln_2[1], x.low));
  const DoubleWord<T> linear = fast_two_sum<T>(1, r.high);
  const Var<T> rest =
      mad(polynomial(r.high, D::exp), r.high * r.high, mad(r.low, linear.high, linear.low));
  return {linear.high + rest, n.integer};
}

/// For an `x` that is not negative.
template <class T>
Var<T> positive_power(const Var<T>& x, const Var<T>& y) {
  if (uses_approximations<T>())
    return hardware_approximation<T>(Intrinsic::exp2,
                                     y * hardware_approximation(Intrinsic::log2, x));
  const Parts<T> parts = parts_of(x, sqrt_half<T>);
  const DoubleWord<T> log = wide_log<T>(parts.mantissa - 1, parts.exponent);
  const DoubleWord<T> product = wide_product(log.high, y);
  const Parts<T> power = exp_of_wide<T>({product.high, mad(log.low, y, product.low)});
  const Var<T> exponent = with_log_limits(x, log.high) * y;
  return select(abs(exponent) < farthest_exponent<T>, scaled(power.mantissa, power.exponent),
                select(exponent < 0, T{0}, exponent * infinity<T>));
}

template <class T>
Var<T> pow_of(Var<T> x, Var<T> y) {
  const Var<T> size = abs(x);
  const Var<bool> is_whole = trunc(y) == y;
  const Var<bool> is_odd = both(is_whole, trunc(y * 0.5) * 2 != y);
  Var<T> power = select(both(size == 1, is_whole), T{1}, positive_power(size, y));
  power = select(is_odd, mul_sign(power, x), power);
  power = select(both(is_positive_and_finite<T>(-x), !is_whole), not_a_number<T>, power);
  return select(either(x == 1, y == 0), T{1}, power);
}

}  // namespace knap::library::math
