// Exponentials and hyperbolic functions.
// Each argument is reduced to n ln 2 + r, with |r| <= ln 2 / 2.
#pragma once

#include <numbers>

#include "library/math/arithmetic.hpp"

namespace knap::library::math {

/// Beyond this power of two, every result is zero or infinite.
template <class T>
inline constexpr T farthest_power = bias<T> + Limits<T>::digits + 4;
template <class T>
inline constexpr T farthest_exponent = farthest_power<T> * std::numbers::ln2_v<T>;

template <class T>
Var<T> within(const Var<T>& x, T reach) {
  return at_most(at_least(x, -reach), reach);
}

/// exp(r) - 1
template <class T>
Var<T> small_expm1(const Var<T>& r) {
  return mad(polynomial(r, Derived<T>::exp), r * r, r);
}

/// exp(x) as (1 + excess) * 2^exponent.
template <class T>
struct Exponential {
  Var<T> excess;
  Var<int> exponent;
};

template <class T>
Exponential<T> exponential(const Var<T>& x) {
  const Rounded<T> n = round_to_integer(x, Derived<T>::log2_e[0]);
  const Var<T> r = mad(n.value, -Derived<T>::ln_2[1], mad(n.value, -Derived<T>::ln_2[0], x));
  return {small_expm1(r), n.integer};
}

/// exp(x) * 2^power
template <class T>
Var<T> scaled_exp(const Var<T>& x, int power) {
  if (uses_approximations<T>())
    return hardware_approximation(Intrinsic::exp2, mad(x, Derived<T>::log2_e[0], power));
  const Exponential<T> e = exponential(x);
  return scaled<T>(1 + e.excess, e.exponent + power);
}

template <class T>
Var<T> exp_of(Var<T> x) {
  return scaled_exp(uses_approximations<T>() ? x : within(x, farthest_exponent<T>), 0);
}

template <class T>
Var<T> exp2_of(Var<T> x) {
  if (uses_approximations<T>()) return hardware_approximation(Intrinsic::exp2, x);
  x = within(x, farthest_power<T>);
  const Rounded<T> n = round_to_integer(x, 1);
  return scaled<T>(1 + small_expm1<T>((x - n.value) * std::numbers::ln2_v<T>), n.integer);
}

template <class T>
Var<T> expm1_of(Var<T> x) {
  constexpr T ln_2 = std::numbers::ln2_v<T>;
  const Exponential<T> e = exponential(
      at_most(at_least(x, -(Limits<T>::digits + 3) * ln_2), (bias<T> + T{1.25}) * ln_2));
  const Var<T> half_scale = power_of_two<T>(e.exponent - 1);
  return select(abs(x) < Limits<T>::epsilon() / 4, x,
                2 * mad(half_scale, e.excess, half_scale - 0.5));
}

template <class T>
Var<T> sinh_of(Var<T> x) {
  const Var<T> size = abs(x);
  const Var<T> half = scaled_exp(at_most(size, farthest_exponent<T>), -1);
  return mul_sign<T>(
      select(size < 1, odd_polynomial(size, Derived<T>::sinh), mad(reciprocal(half), -0.25, half)),
      x);
}

template <class T>
Var<T> cosh_of(Var<T> x) {
  const Var<T> half = scaled_exp(at_most<T>(abs(x), farthest_exponent<T>), -1);
  return mad(reciprocal(half), 0.25, half);
}

template <class T>
Var<T> tanh_of(Var<T> x) {
  const Var<T> size = abs(x);
  const Var<T> grown = scaled_exp(at_most<T>(2 * size, Limits<T>::digits), 0);
  return mul_sign<T>(select(size < 0.625, odd_polynomial(size, Derived<T>::tanh),
                            mad(reciprocal<T>(grown + 1), -2, 1)),
                     x);
}

}  // namespace knap::library::math
