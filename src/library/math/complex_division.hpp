// (a + bi) / (c + di) = ((ac + bd) + (bc - ad) i) / (c^2 + d^2). The products are exact, so each
// part of the quotient is accurate however much cancels.
#pragma once

#include "library/math/complex_parts.hpp"

namespace knap::library::math {

/// (ac + bd) / divisor
template <class T>
Var<T> divided_dot(const Var<T>& a, const Var<T>& c, const Var<T>& b, const Var<T>& d,
                   const DoubleWord<T>& divisor) {
  const DoubleWord<T> dot = exact_product(a, c) + exact_product(b, d);
  // As in a plain sum, a zero is negative only if both terms are.
  const Var<T> sign = bit_cast<T>(bit_cast<Bits<T>>(a * c) & bit_cast<Bits<T>>(b * d));
  return select(dot.high == 0, mul_sign<T>(0, sign), wide_quotient(dot, divisor).high);
}

/// The mantissas of two terms, scaled to share the larger exponent.
template <class T>
struct Aligned {
  Var<T> first;
  Var<T> second;
  Var<int> exponent;
};

/// Scales the factors `a` and `b` so that the terms of ac + bd share one exponent.
template <class T>
Aligned<T> aligned(const Parts<T>& a, const Parts<T>& c, const Parts<T>& b, const Parts<T>& d) {
  constexpr int negligible = -2 * Limits<T>::digits;
  const Var<int> first = a.exponent + c.exponent;
  const Var<int> second = b.exponent + d.exponent;
  const Var<int> top = max(first, second);
  return {a.mantissa * power_of_two<T>(max(first - top, negligible)),
          b.mantissa * power_of_two<T>(max(second - top, negligible)), top};
}

/// Handles all operands. A zero divisor or an infinity becomes a unit times
/// 2^+/-`infinite_exponent`.
template <class T>
Complex<T> scaled_quotient(Complex<T> z, Complex<T> w) {
  const Complex<T> top = without_infinity(z);
  const Complex<T> bottom = without_zero(without_infinity(w));
  const Parts<T> a = signed_parts(top.real());
  const Parts<T> b = signed_parts(top.imag());
  const Parts<T> c = signed_parts(bottom.real());
  const Parts<T> d = signed_parts(bottom.imag());

  const Aligned<T> squares = aligned(c, c, d, d);
  const DoubleWord<T> norm =
      exact_product(squares.first, c.mantissa) + exact_product(squares.second, d.mantissa);
  const Var<int> shift = select(either(is_infinite(z), is_zero(w)), infinite_exponent,
                                select(is_infinite(w), -infinite_exponent, -squares.exponent));
  const Var<bool> is_invalid =
      either(both(is_zero(z), is_zero(w)), both(is_infinite(z), is_infinite(w)));
  const auto part = [&](const Parts<T>& with_c, const Parts<T>& with_d) {
    const Aligned<T> terms = aligned(with_c, c, with_d, d);
    const Var<T> ratio = divided_dot(terms.first, c.mantissa, terms.second, d.mantissa, norm);
    return select(is_invalid, not_a_number<T>, ldexp_of<T>(ratio, terms.exponent + shift));
  };
  return {part(a, b), part(b, {-a.mantissa, a.exponent})};
}

/// Smith's method, which does not square the divisor.
template <class T>
Complex<T> rough_quotient(const Complex<T>& z, const Complex<T>& w) {
  const Var<bool> is_steep = abs(w.imag()) > abs(w.real());
  const Complex<T> top = select(is_steep, Complex<T>{z.imag(), -z.real()}, z);
  const Complex<T> bottom = select(is_steep, Complex<T>{w.imag(), -w.real()}, w);
  const Var<T> slope = bottom.imag() / bottom.real();
  return Complex<T>{top.real() + top.imag() * slope, top.imag() - top.real() * slope} /
         (bottom.real() + bottom.imag() * slope);
}

template <class T>
Complex<T> complex_quotient(Complex<T> z, Complex<T> w) {
  if (uses_approximations<T>()) return rough_quotient(z, w);
  const Var<T> a = z.real();
  const Var<T> b = z.imag();
  const Var<T> c = w.real();
  const Var<T> d = w.imag();
  const DoubleWord<T> norm = exact_product(c, c) + exact_product(d, d);
  Complex<T> quotient{divided_dot(a, c, b, d, norm), divided_dot<T>(b, c, -a, d, norm)};

  // Within this range, no product loses a digit and no quotient overflows.
  constexpr int reach = bias<T> / 4;
  Var<bool> is_moderate = !is_zero(w);
  for (const Var<T>& x : {a, b, c, d}) {
    const Var<bool> is_in_range = both(abs(x) > two_to<T>(-reach), abs(x) < two_to<T>(reach));
    is_moderate = both(is_moderate, either(is_in_range, x == 0));
  }
  const auto& general =
      library_function<scaled_quotient<T>>("scaled_quotient", detail::Origin::library);
  if_(!is_moderate, [&] { quotient = general(z, w); });
  return quotient;
}

}  // namespace knap::library::math
