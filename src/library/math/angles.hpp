// Range reduction: splits an angle of any size as quadrant * pi/2 + rest, with |rest| <= pi/4.
#pragma once

#include "library/math/arithmetic.hpp"

namespace knap::library::math {

template <class T>
struct Angle {
  DoubleWord<T> rest;
  Var<int> quadrant;
};

/// A multi-precision integer in 32-bit words, most significant first.
using LongNumber = std::vector<Var<uint32_t>>;

/// `count` words of a table, from bit `first` on. A kernel has no constant memory, so this is a
/// barrel shifter: each bit of `first` selects one shift.
inline LongNumber bits_from(std::span<const uint32_t> table, const Var<int>& first, size_t count) {
  LongNumber words(table.begin(), table.end());
  for (size_t step = std::bit_floor(table.size() - count - 1); step > 0; step /= 2) {
    const Var<bool> shifts = (first & static_cast<int>(32 * step)) != 0;
    for (size_t i = 0; i + step < words.size(); ++i)
      words[i] = select(shifts, words[i + step], words[i]);
  }
  const Var<int> shift = first & 31;
  LongNumber bits;
  for (size_t i = 0; i < count; ++i)
    bits.push_back((words[i] << shift) | (words[i + 1] >> 1 >> (31 - shift)));
  return bits;
}

/// The low words of `a * b`, as many as `a` has.
inline LongNumber low_product(const LongNumber& a, const LongNumber& b) {
  LongNumber product(a.size());
  for (size_t shift = 0; shift < b.size(); ++shift) {
    Var<uint64_t> carry;
    for (size_t i = a.size(); i-- > shift;) {
      carry += cast<uint64_t>(a[i]) * b[b.size() - 1 - shift] + product[i - shift];
      product[i - shift] = cast<uint32_t>(carry);
      carry >>= 32;
    }
  }
  return product;
}

/// Payne-Hanek reduction. Multiplies the mantissa by only the bits of 2/pi that matter: higher bits
/// would add whole turns, and lower bits are negligible.
template <class T>
Var<std::tuple<T, T, int>> payne_hanek_reduce(Var<T> x) {
  using D = Derived<T>;
  constexpr size_t words = 3 * sizeof(T) / 4;
  constexpr int leading_zeros = 64;
  std::array<uint32_t, leading_zeros / 32 + D::two_over_pi.size()> table{};
  std::ranges::copy(D::two_over_pi, table.begin() + leading_zeros / 32);

  constexpr Bits<T> unit = Bits<T>{1} << fraction_bits<T>;
  const Var<Bits<T>> bits = bit_cast<Bits<T>>(x);
  const Var<int> last_bit = cast<int>(bits >> fraction_bits<T>) - (bias<T> + fraction_bits<T>);
  LongNumber mantissa;
  for (int shift = 8 * sizeof(T) - 32; shift >= 0; shift -= 32)
    mantissa.push_back(cast<uint32_t>(((bits & (unit - 1)) | unit) >> shift));
  LongNumber turn = low_product(bits_from(table, last_bit + (leading_zeros - 2), words), mantissa);

  const Var<uint32_t> is_past_half = cast<uint32_t>(cast<int>(turn[0] << 2) >> 31);
  const Var<int> quadrant = cast<int>((turn[0] >> 30) - is_past_half);
  for (Var<uint32_t>& word : turn) word ^= is_past_half;
  turn[0] &= (1U << 30) - 1;

  constexpr int piece = 4 * sizeof(T);  // bits that convert exactly
  DoubleWord<T> fraction;
  for (int end = piece; end <= static_cast<int>(32 * words); end += piece) {
    const Var<uint32_t> digits = (turn[(end - 1) / 32] >> end % 32) & (~0U >> (32 - piece));
    const DoubleWord<T> sum = fast_two_sum<T>(fraction.high, cast<T>(digits) * two_to<T>(2 - end));
    fraction = {sum.high, fraction.low + sum.low};
  }
  const DoubleWord<T> rest = wide_product<T>(fraction, {D::half_pi[0], D::half_pi[1]});
  const Var<T> sign = select(x == infinity<T>, not_a_number<T>, select(is_past_half, T{-1}, T{1}));
  return {rest.high * sign, rest.low * sign, quadrant};
}

/// `x - n * part`, exact where the terms cancel. Without `fma`, `n` may have at most half the
/// digits of `T`.
template <class T>
Var<T> less_multiple(const Var<T>& x, const Var<T>& n, T part) {
  if (uses_fma()) return fma(n, -part, x);
  const T high = std::bit_cast<T>(std::bit_cast<Bits<T>>(part) & ~low_half<T>);
  return mad(n, high - part, mad(n, -high, x));
}

/// Cody-Waite reduction, with Payne-Hanek for huge angles. `x` must not be negative.
template <class T>
Angle<T> reduce_angle(const Var<T>& x) {
  constexpr std::array half_pi = Derived<T>::half_pi;
  const Rounded<T> n = round_to_integer(x, 1 / half_pi[0]);
  const Var<T> first = less_multiple(x, n.value, half_pi[0]);
  const Var<T> high = first - wide_product<T>(n.value, half_pi[1]).high;
  const Var<T> lost = less_multiple<T>(first - high, n.value, half_pi[1]);
  Angle<T> angle{{high, mad(n.value, -half_pi[2], lost)}, n.integer};

  const auto& huge =
      library_function<payne_hanek_reduce<T>>("split_huge_angle", detail::Origin::library);
  if_(x > two_to<T>(Limits<T>::digits / 2 + (uses_fma() ? 4 : 0)), [&] {
    const auto [rest_high, rest_low, quadrant] = huge(x);
    angle = {{rest_high, rest_low}, quadrant};
  });
  return angle;
}

}  // namespace knap::library::math
