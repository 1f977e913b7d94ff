// The check device is the reference for all others, so its own arithmetic is held to plain C++ for
// every pair of 8-bit operands. The conformance suite has the edge values of the wider types.
#include <algorithm>
#include <bit>

#include "support/check_device.hpp"

namespace knap::test {
namespace {

template <class T>
void expect_every_pair(const Device& dev) {
  constexpr int count = 33;
  const Kernel all{"all", [](View<std::array<int, count>, 2> out) {
                     const Var<T> a = item_id(0);
                     const Var<T> b = item_id(1);
                     out(item_id(0), item_id(1)) = {a + b,
                                                    a - b,
                                                    a * b,
                                                    a / b,
                                                    a % b,
                                                    a << b,
                                                    a >> b,
                                                    a & b,
                                                    a | b,
                                                    a ^ b,
                                                    -a,
                                                    ~a,
                                                    !a,
                                                    a == b,
                                                    a != b,
                                                    (a < b),
                                                    a <= b,
                                                    (a > b),
                                                    a >= b,
                                                    a && b,
                                                    a || b,
                                                    min(a, b),
                                                    max(a, b),
                                                    abs(a),
                                                    popcount(a),
                                                    countl_zero(a),
                                                    countr_zero(a),
                                                    rotl(a, b),
                                                    rotr(a, b),
                                                    cast<T>(a * b),
                                                    cast<T>(a * 2.5F),
                                                    cast<int>(cast<double>(a) / 0.25),
                                                    select(a, a, b)};
                   }};
  const auto out = dev.alloc<std::array<int, count>>(256, 256);
  dev.launch(all, Items{256, 256}, out);
  const std::vector<std::array<int, count>> got = out.download();

  using Limits = std::numeric_limits<T>;
  for (int i = 0; i < 256 * 256; ++i) {
    const auto a = static_cast<T>(i / 256);
    const auto b = static_cast<T>(i);
    const auto bits = static_cast<uint8_t>(a);
    const std::array<int, count> wanted{a + b,
                                        a - b,
                                        a * b,
                                        b == 0 ? 0 : a / b,
                                        b == 0 ? a : a % b,
                                        a << (b & 31),
                                        a >> (b & 31),
                                        a & b,
                                        a | b,
                                        a ^ b,
                                        -a,
                                        ~a,
                                        !a,
                                        a == b,
                                        a != b,
                                        (a < b),
                                        a <= b,
                                        (a > b),
                                        a >= b,
                                        a && b,
                                        a || b,
                                        std::min(a, b),
                                        std::max(a, b),
                                        std::abs(+a),
                                        std::popcount(bits),
                                        std::countl_zero(bits),
                                        std::countr_zero(bits),
                                        static_cast<T>(std::rotl(bits, b)),
                                        static_cast<T>(std::rotr(bits, b)),
                                        static_cast<T>(a * b),
                                        std::clamp<int>(a * 5 / 2, Limits::min(), Limits::max()),
                                        4 * a,
                                        a != 0 ? a : b};
    ASSERT_EQ(got[i], wanted) << "for " << +a << " and " << +b;
  }
}

TEST_F(CheckDevice, EveryPairOfSignedBytes) { expect_every_pair<int8_t>(dev); }
TEST_F(CheckDevice, EveryPairOfUnsignedBytes) { expect_every_pair<uint8_t>(dev); }

}  // namespace
}  // namespace knap::test
