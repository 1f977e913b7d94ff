#include <gtest/gtest.h>

#include <cmath>
#include <knap/float16.hpp>
#include <random>

namespace knap {
namespace {

template <class H>
H with_bits(int bits) {
  return std::bit_cast<H>(static_cast<uint16_t>(bits));
}

template <class H>
int bits_of(H value) {
  return std::bit_cast<uint16_t>(value);
}

/// From the format's definition. Infinity is taken for the next power of two.
template <class H>
double value_of(int bits) {
  using Limits = std::numeric_limits<H>;
  constexpr int unit = 1 << (Limits::digits - 1);
  return std::ldexp(bits % unit + (bits >= unit ? unit : 0),
                    std::max(bits / unit, 1) - Limits::max_exponent - Limits::digits + 2);
}

template <class H>
void expect_every_value_and_tie() {
  constexpr int infinity_bits = std::bit_cast<uint16_t>(std::numeric_limits<H>::infinity());
  for (int bits = 0; bits < infinity_bits; ++bits) {
    const double value = value_of<H>(bits);
    const double tie = (value + value_of<H>(bits + 1)) / 2;
    ASSERT_EQ(float{with_bits<H>(bits)}, value);
    ASSERT_EQ(bits_of<H>(-value), bits | 0x8000);
    ASSERT_EQ(bits_of<H>(tie), bits + bits % 2);
    ASSERT_EQ(bits_of<H>(std::nextafter(tie, 0)), bits);
    ASSERT_EQ(bits_of<H>(std::nextafter(tie, 2 * tie)), bits + 1);
    if (tie < 1000 || tie > 1e18 || tie != std::floor(tie)) continue;
    ASSERT_EQ(bits_of<H>(static_cast<int64_t>(tie) + 1), bits + 1);
    ASSERT_EQ(bits_of<H>(1 - static_cast<int64_t>(tie)), bits | 0x8000);
  }
  EXPECT_EQ(float{H(1e300)}, INFINITY);
  EXPECT_EQ(bits_of<H>(1e-310), 0);
  EXPECT_TRUE(std::isnan(float{H(NAN)}));
}

TEST(HostHalves, Float16RoundsToNearestEven) { expect_every_value_and_tie<float16>(); }
TEST(HostHalves, Bfloat16RoundsToNearestEven) { expect_every_value_and_tie<bfloat16>(); }

/// `value + rest` rounded once, by way of a double that is rounded to odd.
template <class H>
int bits_of_exact(long double value, long double rest = 0) {
  const auto nearest = static_cast<double>(value);
  const long double error = (value - nearest) + rest;
  const bool stays = error == 0 || std::bit_cast<uint64_t>(nearest) % 2 == 1;
  return bits_of<H>(stays ? nearest : std::nextafter(nearest, error > 0 ? INFINITY : -INFINITY));
}

template <class H>
int bits_of_sum(long double a, long double b) {
  if (std::abs(a) < std::abs(b)) std::swap(a, b);
  return bits_of_exact<H>(a + b, b - ((a + b) - a));
}

template <class H>
void expect_one_rounding_with_integers() {
  std::mt19937_64 engine(5);
  for (int i = 0; i < 200'000; ++i) {
    const H h = with_bits<H>(static_cast<int>(engine()));
    // Half of the integers are at or beside a tie.
    const auto tie = static_cast<int64_t>(engine() % (2 << std::numeric_limits<H>::digits) | 1);
    const int64_t size = i % 2 == 0 ? static_cast<int64_t>(engine() >> (20 + engine() % 44))
                                    : (tie << engine() % 32) + i % 3 - 1;
    const int64_t n = engine() % 2 == 0 ? size : -size;
    const long double x = float{h};
    if (!std::isfinite(x) || x == 0 || n == 0) continue;
    ASSERT_EQ(
        (std::array{bits_of(h + n), bits_of(h - n), bits_of(n - h), bits_of(n * h), bits_of(h / n),
                    bits_of(n / h)}),
        (std::array{bits_of_sum<H>(x, n), bits_of_sum<H>(x, -n), bits_of_sum<H>(-x, n),
                    bits_of_exact<H>(x * n), bits_of_exact<H>(x / n), bits_of_exact<H>(n / x)}))
        << x << " and " << n;
    const H near = n;
    const long double y = float{near};
    ASSERT_EQ((std::array{near == n, near < n, n < near}), (std::array{y == n, y < n, n < y})) << n;
  }
}

TEST(HostHalves, Float16RoundsOnceWithAnInteger) { expect_one_rounding_with_integers<float16>(); }
TEST(HostHalves, Bfloat16RoundsOnceWithAnInteger) { expect_one_rounding_with_integers<bfloat16>(); }

static_assert(float16(300) / 100000 == float16(0.003));
static_assert(float16(2048) != 2049 && std::numeric_limits<float16>::infinity() > 100000);
static_assert(bfloat16(1e-30) + 257 == 258 && 259 - bfloat16(1e-30) == 258);
static_assert(bfloat16(0x1p62) < (int64_t{1} << 62) + 1 && bfloat16(0x1p64) > UINT64_MAX);
static_assert(UINT64_MAX - bfloat16(0x1p64) == -1 && bfloat16(0x1p60) + (3 - (1LL << 60)) == 3);
static_assert(bfloat16(1) * ((int64_t{257} << 54) + 1) == int64_t{258} << 54);
static_assert(std::numeric_limits<float16>::max() == 65504.0F);
static_assert(std::numeric_limits<float16>::denorm_min() == 0x1p-24F);
static_assert(std::numeric_limits<bfloat16>::epsilon() == 0x1p-7F);
static_assert(float16(2048) + 1 == 2048.0F && float16(2048) + 1.0F == 2049.0F);
static_assert(std::same_as<decltype(float16() * bfloat16()), float>);
static_assert(sizeof(float16) == 2 && std::is_trivially_copyable_v<float16>);

}  // namespace
}  // namespace knap
