// The building blocks of the math functions. The functions stay within their error bounds whether
// or not `mad` is fused, and whatever else a compiler chooses to fuse.
#pragma once

#include <limits>

#include "library/math/coefficients.hpp"
#include "library/values.hpp"
#include "target/target_info.hpp"

namespace knap::library::math {

using ir::Intrinsic;

template <class T>
using Bits = detail::Unsigned<sizeof(T)>;
template <class T>
using Limits = std::numeric_limits<T>;

template <class T>
inline constexpr int fraction_bits = Limits<T>::digits - 1;
template <class T>
inline constexpr int bias = Limits<T>::max_exponent - 1;
template <class T>
inline constexpr Bits<T> sign_bit = Bits<T>{1} << (8 * sizeof(T) - 1);
template <class T>
inline constexpr T infinity = Limits<T>::infinity();
template <class T>
inline constexpr T not_a_number = Limits<T>::quiet_NaN();

template <class T>
constexpr T two_to(int power) {
  return std::bit_cast<T>(static_cast<Bits<T>>(power + bias<T>) << fraction_bits<T>);
}

inline bool uses_fma() {
  return math_mode() == Math::reproducible || features_of(target()).has_fma;
}

/// Whether to use the approximations of a GPU's special function units.
template <class T>
bool uses_approximations() {
  return sizeof(T) == 4 && math_mode() == Math::fast && features_of(target()).has_special_functions;
}

/// Whether those units are accurate enough for the math mode. In precise mode that takes PTX,
/// because only PTX specifies their accuracy.
template <class T>
bool hardware_is_precise() {
  return uses_approximations<T>() ||
         (sizeof(T) == 4 && math_mode() == Math::precise && takes_ptx(target()));
}

template <class T>
Var<T> hardware_approximation(Intrinsic which, const Var<T>& x) {
  return as<T>(intrinsic(which, {x.knap_ref()}));
}

inline Var<bool> both(const Var<bool>& a, const Var<bool>& b) { return select(a, b, false); }
inline Var<bool> either(const Var<bool>& a, const Var<bool>& b) { return select(a, true, b); }

template <class T, class B, class C>
Var<T> mad(const Var<T>& a, const B& b, const C& c) {
  return uses_fma() ? fma(a, b, c) : a * b + c;
}

/// Horner's rule. A long polynomial is split into its even and odd terms, which can be evaluated in
/// parallel.
template <class T, size_t N>
Var<T> polynomial(const Var<T>& x, const std::array<T, N>& coefficients) {
  const auto every = [&](size_t step, size_t first, const Var<T>& power) {
    size_t i = first + (N - 1 - first) / step * step;
    Var<T> total = coefficients[i];
    while (i > first) total = mad(total, power, coefficients[i -= step]);
    return total;
  };
  if (N < 14) return every(1, 0, x);
  const Var<T> square = x * x;
  const Var<T> even = every(2, 2, square);
  return mad(mad(even, x, every(2, 1, square)), x, coefficients[0]);
}

/// x + x^3 P(x^2)
template <class T, size_t N>
Var<T> odd_polynomial(const Var<T>& x, const std::array<T, N>& coefficients) {
  const Var<T> square = x * x;
  return mad(polynomial(square, coefficients) * square, x, x);
}

/// `at_most` and `at_least` propagate a NaN, which `min` and `max` drop.
template <class T>
Var<T> at_most(const Var<T>& x, std::type_identity_t<T> bound) {
  return select(x > bound, bound, x);
}
template <class T>
Var<T> at_least(const Var<T>& x, std::type_identity_t<T> bound) {
  return select(x < bound, bound, x);
}

/// `x`, negated if `sign` has its sign bit set.
template <class T>
Var<T> mul_sign(const Var<T>& x, const Var<T>& sign) {
  return bit_cast<T>(bit_cast<Bits<T>>(x) ^ (bit_cast<Bits<T>>(sign) & sign_bit<T>));
}

/// 2^power, which must be a normal number.
template <class T>
Var<T> power_of_two(const Var<int>& power) {
  return bit_cast<T>(cast<Bits<T>>(power + bias<T>) << fraction_bits<T>);
}

/// `x * 2^power`, for an `x` near 1. `power` may span twice the range of exponents.
template <class T>
Var<T> scaled(const Var<T>& x, const Var<int>& power) {
  const Var<int> half = power >> 1;
  const Var<T> part_way = x * power_of_two<T>(half);
  return part_way * power_of_two<T>(power - half);
}

template <class T>
struct Rounded {
  Var<T> value;
  Var<int> integer;
};

/// The integer nearest to `x * factor`. Adding `shift` rounds, by leaving no fraction bits.
template <class T>
Rounded<T> round_to_integer(const Var<T>& x, std::type_identity_t<T> factor) {
  constexpr T shift = T{1.5} * two_to<T>(fraction_bits<T>);
  const Var<T> shifted = mad(x, factor, shift);
  const Var<int> integer = cast<int>(bit_cast<Bits<T>>(shifted) - std::bit_cast<Bits<T>>(shift));
  const bool may_cancel_shift = needs(target(), Workaround::rounding_without_shift);
  return {may_cancel_shift ? cast<T>(integer) : shifted - shift, integer};
}

/// mantissa * 2^exponent
template <class T>
struct Parts {
  Var<T> mantissa;
  Var<int> exponent;
};

/// For a positive, normal `x`. The mantissa is in [lowest, 2 * lowest).
template <class T>
Parts<T> parts_of_normal(const Var<T>& x, T lowest) {
  using Signed = std::make_signed_t<Bits<T>>;
  const Var<Signed> bits = bit_cast<Signed>(x);
  const Var<Signed> exponent = (bits - std::bit_cast<Signed>(lowest)) >> fraction_bits<T>;
  return {bit_cast<T>(bits - (exponent << fraction_bits<T>)), cast<int>(exponent)};
}

/// As `parts_of_normal`, but `x` may also be denormal.
template <class T>
Parts<T> parts_of(const Var<T>& x, T lowest) {
  const Var<bool> is_tiny = x < Limits<T>::min();
  const Parts<T> parts =
      parts_of_normal<T>(select(is_tiny, x * two_to<T>(fraction_bits<T>), x), lowest);
  return {parts.mantissa, parts.exponent - select(is_tiny, fraction_bits<T>, 0)};
}

template <class T>
Var<bool> is_positive_and_finite(const Var<T>& x) {
  return both(x > 0, x < infinity<T>);
}

/// A double-word number: the unevaluated sum of two `T`s, which has more digits than one `T`.
template <class T>
struct DoubleWord {
  Var<T> high;
  Var<T> low;
};

/// Dekker's Fast2Sum. Exact if `large` is zero, or its exponent is no less than that of `small`.
template <class T>
DoubleWord<T> fast_two_sum(const Var<T>& large, const Var<T>& small) {
  const Var<T> high = large + small;
  return {high, small - (high - large)};
}

/// The low bits to clear from two numbers so that their product is exact.
template <class T>
inline constexpr Bits<T> low_half = (Bits<T>{1} << (Limits<T>::digits + 1) / 2) - 1;

/// Exact with `fma`. Without `fma`, accurate to one and a half times the digits of `T`.
template <class T>
DoubleWord<T> wide_product(const Var<T>& a, const Var<T>& b) {
  if (uses_fma()) {
    const Var<T> high = fma(a, b, 0);  // a plain product might be fused into its next use
    return {high, fma(a, b, -high)};
  }
  const Var<T> a_high = bit_cast<T>(bit_cast<Bits<T>>(a) & ~low_half<T>);
  const Var<T> b_high = bit_cast<T>(bit_cast<Bits<T>>(b) & ~low_half<T>);
  return fast_two_sum<T>(a_high * b_high, mad(a_high, b - b_high, (a - a_high) * b));
}

template <class T>
DoubleWord<T> wide_product(const DoubleWord<T>& a, const DoubleWord<T>& b) {
  const DoubleWord<T> main = wide_product(a.high, b.high);
  return {main.high, mad(a.high, b.low, mad(a.low, b.high, main.low))};
}

/// `x - a * b`, where most of the digits cancel.
template <class T>
Var<T> residual(const Var<T>& x, const Var<T>& a, const Var<T>& b) {
  if (uses_fma()) return fma(-a, b, x);
  const DoubleWord<T> product = wide_product(a, b);
  return (x - product.high) - product.low;
}

/// Accurate to an ulp or two, for a normal `x` with a normal reciprocal.
template <class T>
Var<T> reciprocal(const Var<T>& x) {
  return hardware_is_precise<T>() ? hardware_approximation(Intrinsic::reciprocal, x) : 1 / x;
}

}  // namespace knap::library::math
