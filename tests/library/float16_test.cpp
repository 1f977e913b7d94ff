#include <gtest/gtest.h>

#include <cmath>
#include <knap/float16.hpp>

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

static_assert(std::numeric_limits<float16>::max() == 65504.0F);
static_assert(std::numeric_limits<float16>::denorm_min() == 0x1p-24F);
static_assert(std::numeric_limits<bfloat16>::epsilon() == 0x1p-7F);
static_assert(float16(2048) + 1 == 2048.0F && float16(2048) + 1.0F == 2049.0F);
static_assert(std::same_as<decltype(float16() * bfloat16()), float>);
static_assert(sizeof(float16) == 2 && std::is_trivially_copyable_v<float16>);

}  // namespace
}  // namespace knap
