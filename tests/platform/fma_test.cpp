#include "platform/fma.hpp"

#include <gtest/gtest.h>

#include <random>

namespace knap::test {
namespace {

#ifdef __SIZEOF_FLOAT128__
template <class T, class Bits>
void expect_the_librarys_fma() {
  std::mt19937_64 engine(1);
  // Few set bits make ties, at which rounding twice goes wrong.
  const auto any = [&] { return std::bit_cast<T>(static_cast<Bits>(engine())); };
  const auto sparse = [&](int exponents) {
    return std::ldexp(T{1} + std::ldexp(T{1}, -static_cast<int>(engine() %
                                                                std::numeric_limits<T>::digits)),
                      -static_cast<int>(engine() % exponents)) *
           (engine() % 2 == 0 ? 1 : -1);
  };
  for (int i = 0; i < 200'000; ++i) {
    const auto [a, b, c] = i % 2 == 0 ? std::array{any(), any(), any()}
                                      : std::array<T, 3>{sparse(2), sparse(2), sparse(140)};
    const T got = platform::fma_by_wider_type(a, b, c), wanted = std::fma(a, b, c);
    ASSERT_TRUE(std::isnan(wanted) ? std::isnan(got)
                                   : std::bit_cast<Bits>(got) == std::bit_cast<Bits>(wanted))
        << std::hexfloat << a << " " << b << " " << c;
  }
}

TEST(Fma, AWiderTypeGivesTheExactResult) {
  expect_the_librarys_fma<float, uint32_t>();
  expect_the_librarys_fma<double, uint64_t>();
}
#endif

}  // namespace
}  // namespace knap::test
