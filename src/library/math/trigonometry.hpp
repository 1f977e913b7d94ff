#pragma once

#include "library/math/angles.hpp"

namespace knap::library::math {

template <class T>
Var<T> small_sin(const DoubleWord<T>& r) {
  const Var<T> square = r.high * r.high;
  return r.high + mad(polynomial(square, Derived<T>::sin) * square, r.high, r.low);
}

template <class T>
Var<T> small_cos(const DoubleWord<T>& r) {
  const Var<T> square = r.high * r.high;
  return 1 + mad(polynomial(square, Derived<T>::cos), square, -r.high * r.low);
}

/// sin(|x| + quarters * pi/2)
template <class T>
Var<T> turned_sin(const Var<T>& x, int quarters) {
  const Angle<T> angle = reduce_angle<T>(abs(x));
  const Var<int> quadrant = angle.quadrant + quarters;
  const Var<T> cosine = small_cos(angle.rest);
  const Var<T> size = select(quadrant & 1, cosine, small_sin(angle.rest));
  return mul_sign(size, bit_cast<T>(cast<Bits<T>>(quadrant) << (8 * sizeof(T) - 2)));
}

template <class T>
Var<T> sin_of(Var<T> x) {
  return uses_approximations<T>() ? hardware_approximation(Intrinsic::sin, x)
                                  : mul_sign(turned_sin(x, 0), x);
}

template <class T>
Var<T> cos_of(Var<T> x) {
  return uses_approximations<T>() ? hardware_approximation(Intrinsic::cos, x) : turned_sin(x, 1);
}

template <class T>
Var<T> tan_of(Var<T> x) {
  if (uses_approximations<T>()) return sin_of(x) / cos_of(x);
  const Angle<T> angle = reduce_angle<T>(abs(x));
  const Var<T> sine = small_sin(angle.rest);
  const Var<T> cosine = small_cos(angle.rest);
  const Var<bool> is_odd = (angle.quadrant & 1) != 0;
  const Var<T> above = select(is_odd, -cosine, sine);
  return mul_sign<T>(above / select(is_odd, sine, cosine), x);
}

/// quarters * pi/2 - angle
template <class T>
Var<T> short_of(int quarters, const Var<T>& angle) {
  return quarters * Derived<T>::half_pi[0] - (angle - quarters * Derived<T>::half_pi[1]);
}

/// asin(size) for a size up to 1/2, and acos(size) / 2 above that.
template <class T>
Var<T> folded_asin(const Var<T>& size) {
  const Var<T> square = select(size > 0.5, mad(size, -0.5, 0.5), size * size);
  const Var<T> sine = select(size > 0.5, sqrt(square), size);
  return select(size > 1, not_a_number<T>,
                mad(polynomial(square, Derived<T>::asin) * square, sine, sine));
}

template <class T>
Var<T> asin_of(Var<T> x) {
  const Var<T> folded = folded_asin<T>(abs(x));
  return mul_sign<T>(select(abs(x) > 0.5, short_of<T>(1, 2 * folded), folded), x);
}

template <class T>
Var<T> acos_of(Var<T> x) {
  const Var<T> folded = folded_asin<T>(abs(x));
  const Var<T> near_ends = select(x < 0, short_of<T>(2, 2 * folded), 2 * folded);
  return select(abs(x) > 0.5, near_ends, short_of(1, mul_sign(folded, x)));
}

template <class T>
Var<T> atan_of(Var<T> x) {
  const Var<T> size = abs(x);
  const Var<T> angle =
      odd_polynomial<T>(select(size > 1, reciprocal(size), size), Derived<T>::atan);
  return mul_sign<T>(select(size > 1, short_of(1, angle), angle), x);
}

template <class T>
Var<T> atan2_of(Var<T> y, Var<T> x) {
  const Var<T> across = abs(x);
  const Var<T> up = abs(y);
  const Var<bool> is_steep = up > across;
  const Var<T> small = select(is_steep, across, up);
  // A GPU may divide by way of a reciprocal, which must not underflow.
  const Var<T> large = select(is_steep, up, across);
  const Var<T> scale = select(large > two_to<T>(bias<T> - 2), T{0.25}, T{1});
  const Var<T> slope =
      select(up == across, select(up == 0, T{0}, T{1}), (small * scale) / (large * scale));
  Var<T> angle = odd_polynomial(slope, Derived<T>::atan);
  angle = select(is_steep, short_of(1, mul_sign(angle, x)),
                 select(signbit(x), short_of(2, angle), angle));
  return mul_sign(angle, y);
}

}  // namespace knap::library::math
