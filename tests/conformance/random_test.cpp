#include "support/conformance.hpp"

namespace knap::test {
namespace {

// From the file kat_vectors of Random123, by Philox's authors.
TEST_P(Conformance, PhiloxGivesItsPublishedAnswers) {
  const Kernel blocks{"blocks", [](View<const std::array<uint64_t, 3>> in, View<Vec4u> out) {
                        const auto [key, low, high] = in[item_id()];
                        out[item_id()] = detail::philox(key, low, high);
                      }};
  const auto out = dev.alloc<Vec4u>(3);
  launch(blocks, Items{3},
         dev.upload<std::array<uint64_t, 3>>(
             {{0, 0, 0},
              {UINT64_MAX, UINT64_MAX, UINT64_MAX},
              {0x299f31d0a4093822, 0x85a308d3243f6a88, 0x0370734413198a2e}}),
         out);
  EXPECT_EQ(out.download(), (std::vector<Vec4u>{{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8},
                                                {0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd},
                                                {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}}));
}

TEST_P(Conformance, AStreamIsPhiloxsBlocksHoweverItIsDrawn) {
  static constexpr uint64_t seed = 0x123456789ABCDEF;
  static constexpr int streams = 20;
  const Kernel blocks{"blocks", [](View<Vec4u, 2> out) {
                        out(item_id(0), item_id(1)) =
                            detail::philox(seed, item_id(1), item_id(0) << 30);
                      }};
  const Kernel draws{"draws", [](View<uint32_t, 2> out) {
                       const Index stream = item_id();
                       Random rng{seed, stream << 30};
                       Random ahead = rng;
                       for (auto k : range(stream % 7)) out(stream, k) = rng.bits();
                       ahead.discard(stream % 7);
                       for (auto k : range(stream % 7, 10)) out(stream, k) = ahead.bits();
                       rng.discard(10 - stream % 7);
                       for (int k = 10; k < 12; ++k) out(stream, k) = rng.bits();
                     }};
  const auto in_blocks = dev.alloc<Vec4u>(streams, 3);
  launch(blocks, Items{streams, 3}, in_blocks);
  std::vector<uint32_t> wanted;
  for (const Vec4u& each : in_blocks.download())
    wanted.insert(wanted.end(), {each.x, each.y, each.z, each.w});
  for (const detail::Shape& shape : {detail::Shape(Items{streams}), detail::Shape(Groups{4, 5})}) {
    const auto drawn = dev.zeros<uint32_t>(streams, 12);
    launch(draws, shape, drawn);
    EXPECT_EQ(drawn.download(), wanted);
  }
}

/// Each number is checked against the bits that it came from.
template <class T>
void expect_distributions(Conformance& test) {
  constexpr int count = 4000;
  using Sample = std::tuple<uint32_t, uint32_t, T, T>;
  const Kernel sample{"sample", [](View<Sample> out) {
                        Random rng{5, item_id()};
                        const Var<T> uniform = Random(rng).uniform<T>();
                        const Var<T> normal = Random(rng).normal<T>();
                        const Var<uint32_t> first = rng.bits();
                        out[item_id()] = Var<Sample>{first, rng.bits(), uniform, normal};
                      }};
  const auto out = test.dev.alloc<Sample>(count);
  test.launch(sample, Items{count}, out);
  int in_tail = 0;
  for (const auto& [first, second, uniform, normal] : out.download()) {
    constexpr int width = 8 * sizeof(T);
    constexpr int digits = std::numeric_limits<T>::digits;
    const uint64_t word = width == 32 ? first : uint64_t{first} << 32 | second;
    ASSERT_EQ(uniform, std::ldexp(word >> (width - digits), -digits));
    const long double probability = std::ldexp(static_cast<long double>(word | 1), -width);
    ASSERT_LE(std::abs(std::erfc(std::abs(normal) / std::sqrt(2.0L)) / probability - 1),
              std::ldexp(4 * (1 + normal * normal), 1 - digits))
        << normal;
    ASSERT_EQ(std::signbit(normal), word % 2 == 1);
    in_tail += std::abs(normal) > 3.3 ? 1 : 0;
  }
  EXPECT_GT(in_tail, 0);
}

TEST_P(Conformance, UniformAndNormalFloats) { expect_distributions<float>(*this); }
TEST_P(Conformance, UniformAndNormalDoubles) { expect_distributions<double>(*this); }

}  // namespace
}  // namespace knap::test
