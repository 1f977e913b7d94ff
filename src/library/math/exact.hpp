// The functions whose results need no rounding, except into a denormal.
#pragma once

#include "library/math/arithmetic.hpp"

namespace knap::library::math {

template <class T>
Var<T> copysign_of(Var<T> size, Var<T> sign) {
  return mul_sign(bit_cast<T>(bit_cast<Bits<T>>(size) & ~sign_bit<T>), sign);
}

template <class T>
Var<T> round_of(Var<T> x) {
  constexpr T below_half = T{0.5} - Limits<T>::epsilon() / 4;
  return mul_sign<T>(trunc(abs(x) + below_half), x);
}

template <class T>
Var<std::pair<T, int>> frexp_of(Var<T> x) {
  const Parts<T> parts = parts_of<T>(abs(x), 0.5);
  const Var<bool> is_regular = is_positive_and_finite<T>(abs(x));
  return {select(is_regular, mul_sign(parts.mantissa, x), x),
          select(is_regular, parts.exponent, 0)};
}

template <class T>
Var<T> ldexp_of(Var<T> x, Var<int> power) {
  constexpr int reach = bias<T> * 3 / 2;
  const Var<std::pair<T, int>> parts = frexp_of(x);
  return scaled<T>(parts.first,
                   clamp(parts.second + clamp(power, -2 * reach, 2 * reach), -reach, reach));
}

/// Long division of the mantissas as integers. Each step's quotient is estimated to within 1 in
/// floating point, so the remainder is small and only the low bits of the product are needed.
template <class T>
Var<T> fmod_of(Var<T> x, Var<T> y) {
  using Signed = std::make_signed_t<Bits<T>>;
  constexpr T unit = two_to<T>(fraction_bits<T>);
  const Var<bool> is_valid = both(abs(x) < infinity<T>, abs(y) > 0);
  Var<T> result = select(is_valid, x, not_a_number<T>);
  if_(both(is_valid, abs(x) >= abs(y)), [&] {
    const Parts<T> top = parts_of<T>(abs(x), 1);
    const Parts<T> bottom = parts_of<T>(abs(y), 1);
    const auto as_integer = [&](const Var<T>& mantissa) {
      return bit_cast<Signed>(mantissa) - (std::bit_cast<Signed>(T{1}) - static_cast<Signed>(unit));
    };
    const Var<Signed> divisor = as_integer(bottom.mantissa);
    const Var<T> inverse = 1 / (bottom.mantissa * unit);
    Var<Signed> rest = as_integer(top.mantissa);
    Var<int> bits_left = top.exponent - bottom.exponent;
    while_([&] { return bits_left >= 0; },
           [&] {
             constexpr int longest_step = Limits<T>::digits - 6;
             const Var<int> step = min(bits_left, longest_step);
             const Var<T> shifted = mad(cast<T>(rest) * inverse, power_of_two<T>(step), unit);
             const Var<Signed> quotient = bit_cast<Signed>(shifted) - std::bit_cast<Signed>(unit);
             rest = (rest << step) - quotient * divisor;
             rest += select(rest < 0, divisor, Signed{0});
             bits_left = select(bits_left > step, bits_left - step, -1);
           });
    result = mul_sign<T>(scaled<T>(cast<T>(rest) * (1 / unit), bottom.exponent), x);
  });
  return result;
}

/// The remainder modulo `2 * y` tells whether the quotient is odd, which decides a tie.
template <class T>
Var<T> remainder_of(Var<T> x, Var<T> y) {
  const Var<T> divisor = abs(y);
  const Var<T> rest = fmod_of<T>(abs(x), 2 * divisor);
  const Var<T> less_one = rest - divisor;
  const Var<T> nearer = select(2 * less_one >= divisor, less_one - divisor, less_one);
  return mul_sign<T>(select(2 * rest > divisor, nearer, rest), x);
}

}  // namespace knap::library::math
