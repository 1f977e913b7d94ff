// The gamma function and its logarithm. Both come from log |gamma(x)| in extra precision, since the
// exponential turns an absolute error of that logarithm into a relative error.
#pragma once

#include "library/math/logarithms.hpp"
#include "library/math/wide.hpp"

namespace knap::library::math {

/// For a positive, finite `x`.
template <class T>
DoubleWord<T> log_of_wide(const DoubleWord<T>& x) {
  const Parts<T> parts = parts_of(x.high, sqrt_half<T>);
  const DoubleWord<T> log = wide_log<T>(parts.mantissa - 1, parts.exponent);
  return {log.high, log.low + select(x.low == 0, T{0}, x.low / x.high)};
}

/// For `x` above -1/2, and not 0. Up to 4.5, the recurrence gamma(x + 1) = x gamma(x) moves `x` to
/// within 1/2 of 2. Above that, Stirling's series takes over. Both need one logarithm.
template <class T>
DoubleWord<T> direct_log_gamma(const Var<T>& x) {
  using D = Derived<T>;
  const Var<bool> is_large = x > 4.5;
  const Var<T> n = rint(x);
  const Var<T> t = x - n;

  const DoubleWord<T> square = wide_product(x, x);
  const DoubleWord<T> near_zero = DoubleWord<T>{x, 0} + square;
  DoubleWord<T> factor{select(n == 2, T{1}, select(n == 3, x - 1, x)), 0};
  factor = wide_select(n == 0, wide_select(x < 0, -near_zero, near_zero), factor);
  factor = wide_select(both(n == 4, !is_large), wide_product<T>(x - 1, x - 2), factor);
  const DoubleWord<T> log = log_of_wide(factor);
  const DoubleWord<T> power{select(is_large, x - 0.5, select(n < 2, T{-1}, T{1})), 0};

  const DoubleWord<T> slope = fast_two_sum<T>(
      D::one_less_euler[0], mad(t, polynomial(t, D::log_gamma), D::one_less_euler[1]));
  const Var<T> inverse = 1 / x;
  const Var<T> series =
      mad(inverse, polynomial<T>(inverse * inverse, D::stirling), D::half_log_2_pi[1]);
  const DoubleWord<T> stirling =
      fast_two_sum<T>(-x, D::half_log_2_pi[0]) + DoubleWord<T>{series, 0};
  const DoubleWord<T> result =
      wide_product(power, log) +
      wide_select(is_large, stirling, wide_product(slope, DoubleWord<T>{t, 0}));

  // Here the other terms are negligible, and the wide products could overflow.
  const Var<bool> is_huge = x > two_to<T>(bias<T> / 2 - 1);
  return wide_select(is_huge, DoubleWord<T>{x * (log.high - 1), 0}, result);
}

/// For a finite `x` that is not a pole. The reflection formula gives it from -1/2 down.
template <class T>
DoubleWord<T> log_gamma(const Var<T>& x) {
  const Var<bool> reflects = x <= -0.5;
  DoubleWord<T> result = direct_log_gamma<T>(select(reflects, -x, x));
  if_(reflects, [&] {
    const Var<T> r = abs(x - rint(x));
    const DoubleWord<T> square = wide_product(r, r);
    const DoubleWord<T> log_sinc =
        wide_product(square, DoubleWord<T>{polynomial(square.high, Derived<T>::log_sinc), 0});
    result = -(result + log_of_wide(wide_product<T>(-x, r)) + log_sinc);
  });
  return result;
}

template <class T>
Var<bool> is_pole_of_gamma(const Var<T>& x) {
  return both(x <= 0, x == trunc(x));
}

template <class T>
Var<T> lgamma_of(Var<T> x) {
  const Var<bool> is_infinite = either(is_pole_of_gamma(x), x == infinity<T>);
  // Adding 0 makes the zeros at 1 and 2 positive.
  return select(is_infinite, infinity<T>, select(isnan(x), x, log_gamma(x).high + 0));
}

template <class T>
Var<T> tgamma_of(Var<T> x) {
  const DoubleWord<T> log = log_gamma(x);
  const Parts<T> power = exp_of_wide(log);
  const Var<T> size =
      select(abs(log.high) < farthest_exponent<T>, scaled(power.mantissa, power.exponent),
             select(log.high < 0, T{0}, infinity<T>));
  const Var<T> half_floor = floor(x) * 0.5;
  const Var<T> regular = select(both(x < 0, half_floor != trunc(half_floor)), -size, size);
  const Var<T> at_pole = select(x == 0, mul_sign<T>(infinity<T>, x), not_a_number<T>);
  return select(is_pole_of_gamma(x), at_pole, select(x < infinity<T>, regular, x));
}

}  // namespace knap::library::math
