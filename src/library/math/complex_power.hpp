// z^w, by repeated squaring for a small integer w, and otherwise as exp(w log z) in extra
// precision.
#pragma once

#include "library/math/complex_functions.hpp"

namespace knap::library::math {

/// The largest exponent for repeated squaring. Up to this power of a scaled base, all digits of a
/// `DoubleWord` norm stay in a float's range.
inline constexpr int max_squared_power = 64;

template <class T>
struct WideComplex {
  DoubleWord<T> real;
  DoubleWord<T> imag;
};

template <class T>
WideComplex<T> operator*(const WideComplex<T>& a, const WideComplex<T>& b) {
  return {wide_product(a.real, b.real) + -wide_product(a.imag, b.imag),
          wide_product(a.real, b.imag) + wide_product(a.imag, b.real)};
}

/// For a finite, nonzero `z` and a nonzero `n`.
template <class T>
Complex<T> power_by_squaring(const Complex<T>& z, const Var<int>& n) {
  // A part that is zero, or far smaller than the other, is scaled up so that it cannot underflow.
  // The result's smaller part is proportional to that part, and is scaled down by the same factor.
  const Var<int> top = sides_of(z).exponent;
  Var<int> raised_by = 0;
  const auto scaled_part = [&](const Var<T>& x) -> DoubleWord<T> {
    const Parts<T> parts = signed_parts(x);
    const Var<int> power = max(parts.exponent - top, -Limits<T>::digits);
    raised_by += select(x == 0, 2 * max_squared_power * bias<T>, power - (parts.exponent - top));
    return {select(x == 0, mul_sign<T>(1, x), parts.mantissa) * power_of_two<T>(power), 0};
  };
  const WideComplex<T> base{scaled_part(z.real()), scaled_part(z.imag())};

  const Var<int> count = abs(n);
  WideComplex<T> power = base;
  Var<int> bit = (1 << (31 - countl_zero(count))) >> 1;
  while_([&] { return bit != 0; },
         [&] {
           power = power * power;
           if_((count & bit) != 0, [&] { power = power * base; });
           bit >>= 1;
         });
  if_(n < 0, [&] {
    const DoubleWord<T> norm =
        wide_product(power.real, power.real) + wide_product(power.imag, power.imag);
    power = {wide_quotient(power.real, norm), wide_quotient(-power.imag, norm)};
  });

  const Var<bool> is_steep = abs(power.imag.high) > abs(power.real.high);
  return {ldexp_of<T>(power.real.high, n * top - select(is_steep, raised_by, 0)),
          ldexp_of<T>(power.imag.high, n * top - select(is_steep, 0, raised_by))};
}

template <class T>
DoubleWord<T> in_quarter_turns(const DoubleWord<T>& radians) {
  return wide_product(radians, wide_constant<T>(0x1.45f306dc9c883p-1, -0x1.6b01ec5417056p-55));
}

template <class T>
DoubleWord<T> in_radians(const DoubleWord<T>& quarter_turns) {
  return wide_product<T>(quarter_turns, {Derived<T>::half_pi[0], Derived<T>::half_pi[1]});
}

/// atan(small / large) in quarter turns, with as many digits as `wide_log`. The result is the angle
/// of the nearest of the slopes 0, 1/4, 1/2, 3/4 and 1, plus a remainder from a short Taylor
/// series.
template <class T>
DoubleWord<T> wide_atan(const Sides<T>& sides) {
  constexpr std::array<std::array<double, 2>, 4> known_angles{
      {{0x1.3f670b6bdc73dp-3, 0x1.bbe87e7941244p-59},
       {0x1.2e4051d9df308p-2, 0x1.995a23db6b8d4p-56},
       {0x1.a37f5c4c419efp-2, 0x1.9a97709251caep-57},
       {0.5, 0}}};
  const Rounded<T> quarters = round_to_integer<T>(sides.small * reciprocal(sides.large), 4);
  DoubleWord<T> known{0, 0};
  for (int i = 0; const auto [high, low] : known_angles)
    known = wide_select(quarters.integer == ++i, wide_constant<T>(high, low), known);

  const Var<T> slope = quarters.value * 0.25;
  const DoubleWord<T> s =
      wide_quotient(DoubleWord<T>{sides.small, 0} + -exact_product(slope, sides.large),
                    DoubleWord<T>{sides.large, 0} + exact_product(slope, sides.small));
  std::array<T, sizeof(T) + 2> taylor{};  // from the term in s^5 on
  for (size_t i = 0; i < taylor.size(); ++i)
    taylor[i] = static_cast<T>(i % 2 == 0 ? 1 : -1) / static_cast<T>(2 * i + 5);
  const DoubleWord<T> square = wide_product(s, s);
  const DoubleWord<T> series = fast_two_sum<T>(
      Derived<T>::two_thirds[0] / -2,
      mad(polynomial(square.high, taylor), square.high, Derived<T>::two_thirds[1] / -2));
  return known + in_quarter_turns(s + wide_product(wide_product(square, s), series));
}

/// log |z|, with as many digits as `wide_log`.
template <class T>
DoubleWord<T> wide_log_of_modulus(const Sides<T>& sides) {
  const auto [excess, exponent] = norm_of(sides);
  const DoubleWord<T> log = wide_log(excess.high, exponent);
  const DoubleWord<T> twice =
      fast_two_sum(log.high, mad(excess.low, reciprocal<T>(1 + excess.high), log.low));
  return {twice.high * 0.5, twice.low * 0.5};
}

/// Reduces quarter turns modulo whole turns, exactly. A number too large to have a fraction of a
/// turn gives 0, and so does a product that overflowed.
template <class T>
Var<T> less_whole_turns(const Var<T>& x) {
  return select(abs(x) < two_to<T>(Limits<T>::digits + 2), x - 4 * rint(x * 0.25), T{0});
}

template <class T>
DoubleWord<T> less_whole_turns(const DoubleWord<T>& x) {
  return two_sum(less_whole_turns(x.high), less_whole_turns(x.low));
}

/// For a `z` whose imaginary part has no minus sign. With w = c + di, the result's logarithm is
/// (c log |z| - d arg z) + (c arg z + d log |z|) i. Angles are in quarter turns, so those of the
/// axes are exact.
template <class T>
Complex<T> power_by_logarithm(Complex<T> z, Complex<T> w) {
  // The logarithm of 1 + yi with a tiny y is yi, whose low digits would underflow. So y is scaled
  // up, and w is scaled down by the same factor.
  constexpr int moved = Limits<T>::digits + 8;
  const Var<bool> is_near_one =
      both(z.real() == 1, z.imag() < two_to<T>(2 * Limits<T>::digits - bias<T>));
  z.imag(z.imag() * select(is_near_one, two_to<T>(moved), T{1}));
  w *= select(is_near_one, two_to<T>(-moved), T{1});

  const DoubleWord<T> c{w.real(), 0};
  const DoubleWord<T> d{w.imag(), 0};
  const Complex<T> base = without_zero(without_infinity(z));
  const Sides<T> sides = sides_of(base);
  const DoubleWord<T> log = wide_log_of_modulus(sides);

  // arg z = axis + off_axis
  const Var<bool> is_steep = base.imag() > abs(base.real());
  const Var<T> axis = select(is_steep, T{1}, select(base.real() < 0, T{2}, T{0}));
  const Var<T> side = select(is_steep, -base.real(), base.real());
  const DoubleWord<T> acute = wide_atan(sides);
  const DoubleWord<T> off_axis{mul_sign(acute.high, side), mul_sign(acute.low, side)};
  const DoubleWord<T> angle = in_radians(DoubleWord<T>{axis, 0} + off_axis);

  // The estimate is scaled so that it overflows only if an operand is infinite or z is zero.
  constexpr T shrink = two_to<T>(-16);
  constexpr T reach = farthest_complex_exponent<T>;
  const Var<bool> is_regular = both(is_finite(z), !is_zero(z));
  const Var<T> estimate =
      select(is_regular, c.high * shrink, c.high) * with_log_limits(z, log.high) -
      (d.high * shrink) * angle.high;
  const DoubleWord<T> log_of_size = wide_product(c, log) + -wide_product(d, angle);
  const Var<T> limit = select(isnan(estimate), estimate, mul_sign<T>(reach, estimate));
  const Var<bool> is_in_range = both(abs(estimate) < 1, abs(log_of_size.high) < reach);
  const Parts<T> size = exp_of_wide(wide_select<T>(is_in_range, log_of_size, {limit, 0}));

  const DoubleWord<T> phase = DoubleWord<T>{less_whole_turns(c.high) * axis, 0} +
                              (less_whole_turns(wide_product(c, off_axis)) +
                               less_whole_turns(wide_product(d, in_quarter_turns(log))));
  const Rounded<T> quadrant = round_to_integer(phase.high, 1);
  const DoubleWord<T> rest = in_radians(fast_two_sum<T>(phase.high - quadrant.value, phase.low));
  // A zero gets the sign that it would have if z were just off its axis.
  const Var<T> sine =
      select(rest.high == 0, mul_sign(mul_sign<T>(0, side), c.high), small_sin(rest));
  const Var<bool> has_phase =
      both(is_finite(w),
           either(is_regular, both(d.high == 0, !either(isnan(z.real()), isnan(z.imag())))));
  const Complex<T> unit = select(has_phase, turned<T>({small_cos(rest), sine}, quadrant.integer),
                                 unknown_direction(estimate));
  return {scaled_product(size, unit.real()), scaled_product(size, unit.imag())};
}

template <class T>
Complex<T> complex_pow(Complex<T> z, Complex<T> w) {
  // Conjugating both operands conjugates the result.
  const Complex<T> base{z.real(), abs(z.imag())};
  const Var<T> c = w.real();
  const Var<bool> is_small_and_whole =
      both(w.imag() == 0, both(trunc(c) == c, abs(c) <= max_squared_power));
  const auto& general =
      library_function<power_by_logarithm<T>>("power_by_logarithm", detail::Origin::library);
  Complex<T> power = 1;
  if_(!is_zero(w), [&] {
    if_(both(is_small_and_whole, both(is_finite(z), !is_zero(z))), [&] {
      power = power_by_squaring(base, cast<int>(c));
    }).else_([&] { power = general(base, {c, mul_sign(w.imag(), z.imag())}); });
  });
  return {power.real(), mul_sign(power.imag(), z.imag())};
}

}  // namespace knap::library::math
