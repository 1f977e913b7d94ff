// What the complex functions share. They keep exponents in separate integers until the last step,
// so that nothing overflows or underflows unless the result does.
#pragma once

#include "library/math/exact.hpp"
#include "library/math/wide.hpp"

namespace knap::library::math {

template <class T>
using Complex = Var<std::complex<T>>;

/// An exponent that stands for infinity, and whose negative stands for zero.
inline constexpr int infinite_exponent = 1 << 16;

/// `parts_of` for either sign, with |mantissa| in [1, 2). Zero, infinity and NaN are their own
/// mantissas.
template <class T>
Parts<T> signed_parts(const Var<T>& x) {
  const Parts<T> parts = parts_of<T>(abs(x), 1);
  return {select(is_positive_and_finite<T>(abs(x)), mul_sign(parts.mantissa, x), x),
          select(x == 0, -infinite_exponent, parts.exponent)};
}

/// `size * factor`, for a mantissa below 4.
template <class T>
Var<T> scaled_product(const Parts<T>& size, const Var<T>& factor) {
  constexpr int reach = bias<T> * 3 / 2;
  const Parts<T> parts = signed_parts(factor);
  return scaled<T>(size.mantissa * parts.mantissa,
                   clamp(size.exponent + parts.exponent, -reach, reach));
}

/// As in C, one infinite part is enough, even if the other is NaN.
template <class T>
Var<bool> is_infinite(const Complex<T>& z) {
  return either(isinf(z.real()), isinf(z.imag()));
}

template <class T>
Var<bool> is_finite(const Complex<T>& z) {
  return both(isfinite(z.real()), isfinite(z.imag()));
}

template <class T>
Var<bool> is_zero(const Complex<T>& z) {
  return both(z.real() == 0, z.imag() == 0);
}

/// For an infinite `z`, a number with the same angle whose parts are +/-0 or +/-1. Otherwise `z`.
template <class T>
Complex<T> without_infinity(const Complex<T>& z) {
  const auto unit = [](const Var<T>& x) { return mul_sign<T>(select(isinf(x), T{1}, T{0}), x); };
  return select(is_infinite(z), Complex<T>{unit(z.real()), unit(z.imag())}, z);
}

/// For a zero `z`, 1 or -1, whichever has the same angle. Otherwise `z`.
template <class T>
Complex<T> without_zero(const Complex<T>& z) {
  return {select(is_zero(z), mul_sign<T>(1, z.real()), z.real()), z.imag()};
}

/// The magnitudes of a complex number's parts, divided by 2^exponent.
template <class T>
struct Sides {
  Var<T> large;
  Var<T> small;
  Var<int> exponent;
};

/// Scales the larger part into [5/8, 5/4), so a number near the unit circle is unchanged.
template <class T>
Sides<T> sides_of(const Complex<T>& z) {
  const Var<T> across = abs(z.real());
  const Var<T> up = abs(z.imag());
  const Parts<T> large = parts_of<T>(select(up > across, up, across), 0.625);
  return {large.mantissa, scaled<T>(select(up > across, across, up), -large.exponent),
          large.exponent};
}

}  // namespace knap::library::math
