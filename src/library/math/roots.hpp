#pragma once

#include "library/math/arithmetic.hpp"

namespace knap::library::math {

template <class T>
Var<T> rsqrt_of(Var<T> x) {
  if (sizeof(T) == 4 && math_mode() == Math::fast && features_of(target()).estimates_rsqrt) {
    const Var<T> estimate = hardware_approximation(Intrinsic::rsqrt, x);
    const Var<T> error = mad(x * estimate, -estimate, 1);  // not a number for 0 and infinity
    return select(error > -1, mad(estimate * T{0.5}, error, estimate), estimate);
  }
  return hardware_is_precise<T>() ? hardware_approximation(Intrinsic::rsqrt, x) : 1 / sqrt(x);
}

/// Newton's method for the reciprocal cube root, which needs no division.
template <class T>
Var<T> cbrt_of(Var<T> x) {
  constexpr int offset = 400;  // adding 3 * offset makes every exponent positive
  const Parts<T> parts = parts_of<T>(abs(x), 1);
  const Var<int> thirds = cast<int>(cast<uint32_t>(parts.exponent + 3 * offset) / 3U) - offset;
  const Var<T> cube = parts.mantissa * power_of_two<T>(parts.exponent - 3 * thirds);

  Var<T> inverse = polynomial(cube, Derived<T>::inverse_cbrt);
  for (size_t step = 0; step < sizeof(T) / 4; ++step)
    inverse = mad(inverse * (T{1} / 3), mad(cube * inverse, -inverse * inverse, 1), inverse);
  const Var<T> slope = inverse * inverse;
  const Var<T> root = wide_product(cube, slope).high;
  const Var<T> better = mad(residual<T>(cube, root * root, root), slope * (T{1} / 3), root);
  return select(is_positive_and_finite<T>(abs(x)), mul_sign<T>(better * power_of_two<T>(thirds), x),
                x);
}

template <class T>
Var<T> hypot_of(Var<T> x, Var<T> y) {
  // Between these bounds, the larger square and every term that can change its last bit are normal.
  constexpr T highest = two_to<T>(bias<T> / 2 - 3);
  constexpr T lowest = two_to<T>((Limits<T>::digits - bias<T>) / 2 + 2);
  constexpr int shift = bias<T> * 4 / 5;
  const Var<T> large = max(abs(x), abs(y));
  const Var<int> power = select(large > highest, shift, select(large < lowest, -shift, 0));
  const Var<T> a = x * power_of_two<T>(-power);
  const Var<T> b = y * power_of_two<T>(-power);
  return select(large == infinity<T>, large, sqrt(mad(a, a, b * b)) * power_of_two<T>(power));
}

}  // namespace knap::library::math
