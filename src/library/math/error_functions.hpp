// erf, erfc and the quantile of the normal distribution.
#pragma once

#include "library/math/logarithms.hpp"

namespace knap::library::math {

template <class T>
Var<T> erf_of(Var<T> x) {
  const Var<T> size = at_most<T>(abs(x), sizeof(T) == 4 ? 4 : 6);
  const Var<T> near = mad(polynomial<T>(size * size, Derived<T>::erf), size, size);
  const Var<T> far = 1 - scaled_exp(polynomial<T>(size - 1, Derived<T>::erf_tail), 0);
  return mul_sign<T>(select(size < 1, near, far), x);
}

/// The rounding errors of the quotient and of the square are corrected in the argument of exp,
/// where that is easy.
template <class T>
Var<T> erfc_of(Var<T> x) {
  using D = Derived<T>;
  const Var<T> size = at_most<T>(abs(x), sizeof(T) == 4 ? T{10.1F} : T{27.3F});
  const Var<T> inverse = reciprocal<T>(size + 2);
  Var<T> tail;
  if (uses_approximations<T>()) {
    tail = inverse * scaled_exp(mad(size, -size, polynomial(mad(inverse, -4, 1), D::erfc)), 0);
  } else {
    const Var<T> error = residual(mad(inverse, -2, 1), inverse, size);
    const Var<T> correction = polynomial(mad(inverse * -4, error, mad(inverse, -4, 1)), D::erfc);
    const DoubleWord<T> square = wide_product(size, size);
    const Rounded<T> n = round_to_integer<T>(correction - square.high, D::log2_e[0]);
    const Var<T> r = (mad(n.value, -D::ln_2[0], -square.high) + correction) +
                     mad(n.value, -D::ln_2[1], error - square.low);
    // Scale in two steps. The exponent is never large, so one step can be a constant.
    constexpr int lift = bias<T> / 2;
    const Var<T> lifted = mad(inverse, small_expm1(r), inverse) * power_of_two<T>(n.integer + lift);
    tail = lifted * two_to<T>(-lift);
  }
  return select(x > 0, tail, select(x == 0, T{1}, 2 - tail));
}

/// The `z` for which a standard normal X has P(|X| > z) = `probability`, from 2^-64 to 1.
template <class T>
Var<T> normal_quantile(Var<T> probability) {
  const Parts<T> parts = parts_of_normal<T>(probability * (2 - probability), sqrt_half<T>);
  const Var<T> w = -natural_log<T>(parts.mantissa - 1, parts.exponent);
  Var<T> ratio = polynomial<T>(w - 3, Derived<T>::quantile);
  if_(w > 6.25, [&] { ratio = polynomial<T>(sqrt(w) - 4, Derived<T>::quantile_tail); });
  return ratio * (1 - probability);
}

}  // namespace knap::library::math
