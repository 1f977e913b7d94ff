// The host implementation of `float16` and `bfloat16`.
#pragma once

#include <algorithm>
#include <bit>
#include <compare>
#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace knap::detail {

/// A 16-bit float with this many exponent bits. knap/float16.hpp describes its interface.
template <int ExponentBits>
class Half {
  /// Whether arithmetic between a `Half` and a `T` gives a `Half`.
  template <class T>
  static constexpr bool keeps_type = std::same_as<T, Half> || std::integral<T>;

  friend class std::numeric_limits<Half>;
  static constexpr int fraction_bits = 15 - ExponentBits;
  static constexpr int bias = (1 << (ExponentBits - 1)) - 1;
  static constexpr uint16_t infinity_bits = ((1 << ExponentBits) - 1) << fraction_bits;

 public:
  constexpr Half() = default;

  /// Each conversion rounds once, to nearest even.
  template <std::floating_point T>
  constexpr Half(T value) : bits_(from_double(static_cast<double>(value))) {}
  template <std::integral T>
  constexpr Half(T value) : bits_((value < T{} ? 0x8000 : 0) | rounded(magnitude(value), 0)) {}
  template <int Other>
  explicit constexpr Half(Half<Other> value) : Half(static_cast<float>(value)) {}

  constexpr operator float() const {
    const uint32_t size = bits_ & 0x7FFFU;
    uint32_t word = size << (23 - fraction_bits);
    if (ExponentBits < 8 && size < (1 << fraction_bits)) {
      word = std::bit_cast<uint32_t>(static_cast<float>(size) * 0x1p-24F);
    } else {
      word += (size < infinity_bits ? 1 : 2) * ((127 - bias) << 23);
    }
    return std::bit_cast<float>(word | (bits_ & 0x8000U) << 16);
  }

  constexpr Half operator+() const { return *this; }
  constexpr Half operator-() const { return std::bit_cast<Half, uint16_t>(bits_ ^ 0x8000); }

// The third template parameter keeps the friends of `float16` and `bfloat16` distinct.
#define KNAP_DETAIL_HALF_OPERATOR(Result, op, value) \
  template <class A, class B, Half* = nullptr>       \
    requires(keeps_type<A> && keeps_type<B>)         \
  friend constexpr Result operator op(A a, B b) {    \
    return value;                                    \
  }
#define KNAP_DETAIL_HALF_ARITHMETIC(op, value) \
  KNAP_DETAIL_HALF_OPERATOR(Half, op, value)   \
  template <class B>                           \
  constexpr Half& operator op##=(B b) {        \
    return *this = *this op b;                 \
  }
#define KNAP_DETAIL_HALF_COMPARISON(op) \
  KNAP_DETAIL_HALF_OPERATOR(bool, op, widened(a, b) op widened(b, a))
  KNAP_DETAIL_HALF_ARITHMETIC(+, corrected(term(a, b) + term(b, a), residual(a) + residual(b)))
  KNAP_DETAIL_HALF_ARITHMETIC(-, corrected(term(a, b) - term(b, a), residual(a) - residual(b)))
  KNAP_DETAIL_HALF_ARITHMETIC(*, widened(a, b) * widened(b, a))
  KNAP_DETAIL_HALF_ARITHMETIC(/, widened(a, b) / widened(b, a))
  KNAP_DETAIL_HALF_COMPARISON(==)
  KNAP_DETAIL_HALF_COMPARISON(!=)
  KNAP_DETAIL_HALF_COMPARISON(<)
  KNAP_DETAIL_HALF_COMPARISON(<=)
  KNAP_DETAIL_HALF_COMPARISON(>)
  KNAP_DETAIL_HALF_COMPARISON(>=)
#undef KNAP_DETAIL_HALF_COMPARISON
#undef KNAP_DETAIL_HALF_ARITHMETIC
#undef KNAP_DETAIL_HALF_OPERATOR

 private:
  template <std::integral T>
  static constexpr uint64_t magnitude(T value) {
    return value < T{} ? 0 - static_cast<uint64_t>(value) : static_cast<uint64_t>(value);
  }

  /// Rounds to the precision of a `double`, using round-to-odd. The result therefore compares with
  /// every `Half`, and with every midpoint between two, as the exact integer does.
  static constexpr uint64_t rounded_to_odd(uint64_t size) {
    const uint64_t lost = uint64_t{0x7FF} >> std::countl_zero(size | 1);
    return (size | ((size & lost) + lost)) & ~lost;
  }

  /// Converts the first operand to the type in which it is combined with the second.
  static constexpr float widened(Half value, Half) { return value; }
  static constexpr double widened(Half value, std::integral auto) {
    return static_cast<float>(value);
  }
  template <std::integral T>
  static constexpr double widened(T value, Half) {
    const auto size = static_cast<double>(rounded_to_odd(magnitude(value)));
    return value < T{} ? -size : size;
  }

  /// The rounding error of `widened`.
  static constexpr int64_t residual(Half) { return 0; }
  template <std::integral T>
  static constexpr int64_t residual(T value) {
    const auto lost = static_cast<int64_t>(magnitude(value) - rounded_to_odd(magnitude(value)));
    return value < T{} ? -lost : lost;
  }

  /// Like `widened`, for an operand of a sum. A tiny nonzero `Half` is enlarged enough to survive
  /// the addition to an integer, because that integer may be a midpoint between two `Half`s.
  template <class A, class B>
  static constexpr auto term(A value, B other) {
    const auto wide = widened(value, other);
    if constexpr (std::integral<B>) {
      const double least = widened(magnitude(other), value) * 0x1p-52;
      if (wide > 0 && wide < least) return least;
      if (wide < 0 && wide > -least) return -least;
    }
    return wide;
  }

  /// Adds an integer's residual back to a sum. The residual matters only if the terms cancel, and
  /// their sum is then a whole number.
  static constexpr Half corrected(double sum, int64_t lost) {
    if (lost != 0 && sum > -0x1p51 && sum < 0x1p51) return static_cast<int64_t>(sum) + lost;
    return sum;
  }

  /// The encoding of `digits * 2^power`, rounded to nearest even.
  static constexpr uint16_t rounded(uint64_t digits, int power) {
    const int width = static_cast<int>(std::bit_width(digits));
    const int exponent = std::max(power + width - 1, 1 - bias);
    const int dropped = exponent - fraction_bits - power;
    if (digits == 0 || dropped > width) return 0;
    uint64_t kept = dropped > 0 ? digits >> dropped : digits << -dropped;
    if (dropped > 0 && (digits << (64 - dropped) | (kept & 1)) > uint64_t{1} << 63) ++kept;
    kept += static_cast<uint64_t>(exponent + bias - 1) << fraction_bits;
    return static_cast<uint16_t>(std::min<uint64_t>(kept, infinity_bits));
  }

  static constexpr uint16_t from_double(double value) {
    constexpr uint64_t unit = uint64_t{1} << 52;
    const auto word = std::bit_cast<uint64_t>(value);
    const uint16_t size =
        (word << 1) > (uint64_t{0x7FF} << 53)
            ? infinity_bits | 1 << (fraction_bits - 1)
            : rounded((word & (unit - 1)) | unit, static_cast<int>(word >> 52 & 0x7FF) - 1075);
    return static_cast<uint16_t>(word >> 63 << 15 | size);
  }

  uint16_t bits_ = 0;
};

}  // namespace knap::detail

template <int ExponentBits>
class std::numeric_limits<knap::detail::Half<ExponentBits>> : public std::numeric_limits<float> {
  using Half = knap::detail::Half<ExponentBits>;
  static constexpr Half with_bits(int bits) {
    return std::bit_cast<Half>(static_cast<uint16_t>(bits));
  }

 public:
  static constexpr bool is_iec559 = ExponentBits == 5;
  static constexpr int digits = Half::fraction_bits + 1;
  static constexpr int digits10 = is_iec559 ? 3 : 2;
  static constexpr int max_digits10 = digits10 + 2;
  static constexpr int min_exponent = 2 - Half::bias;
  static constexpr int max_exponent = 1 + Half::bias;
  static constexpr int min_exponent10 = is_iec559 ? -4 : -37;
  static constexpr int max_exponent10 = is_iec559 ? 4 : 38;

  static constexpr Half min() { return with_bits(1 << Half::fraction_bits); }
  static constexpr Half max() { return with_bits(Half::infinity_bits - 1); }
  static constexpr Half lowest() { return -max(); }
  static constexpr Half epsilon() { return 1.0F / (1 << Half::fraction_bits); }
  static constexpr Half round_error() { return 0.5F; }
  static constexpr Half infinity() { return with_bits(Half::infinity_bits); }
  static constexpr Half quiet_NaN() { return std::numeric_limits<float>::quiet_NaN(); }
  static constexpr Half signaling_NaN() { return with_bits(Half::infinity_bits + 1); }
  static constexpr Half denorm_min() { return with_bits(1); }
};
