// A fold uses its first value once, and works in a type that suits its element, start and
// destination.
#include "algorithms/algorithms.hpp"
#include "target/target_info.hpp"

namespace knap::test {
namespace {

TEST_P(Conformance, TheFirstValueIsUsedOnce) {
  const auto add = [](auto a, auto b) { return a + b; };
  for (const int n : {0, 1, 5, 4097, 70'001}) {
    const auto twos = dev.upload(std::vector(n, 2));
    EXPECT_EQ(reduce(twos, 7, std::plus<>{}), 7 + 2 * n);
    EXPECT_EQ(reduce(twos, 7, add), 7 + 2 * n);
    EXPECT_EQ(reduce(filter(iota<int>(dev, n), [](auto v) { return v == 4096; }), 7, add),
              n > 4096 ? 4103 : 7);
    if (features_of(dev.target()).f32 != Exactness::none) {
      EXPECT_EQ(reduce(twos, 7.0F, std::plus<>{}, Math::reproducible), 7 + 2 * n);
    }
  }
  for (const int length : {0, 5, 70'001}) {
    const auto rows = dev.upload(std::vector(2 * length, 2)).reshape(2, length);
    EXPECT_EQ(reduce_rows(rows, 7, add).download(), std::vector(2, 7 + 2 * length));
  }
  const std::vector<Affine> maps = random_maps(20'000);
  EXPECT_EQ(reduce(dev.upload(maps), Affine{3, 5}, then),
            std::accumulate(maps.begin(), maps.end(), Affine{3, 5}, then));
}

TEST_P(Conformance, AWiderDestinationWidensTheSum) {
  const auto x = dev.upload(std::vector(3, 1'500'000'000));
  const auto same_key = dev.zeros<int>(3);
  const auto out = dev.zeros<int64_t>(3);
  const std::vector<std::function<void()>> calls{
      [&] { sum(x, out); },
      [&] { reduce(x, 0, std::plus<>{}, out); },
      [&] { reduce_rows(x.reshape(1, 3), 0, std::plus<>{}, out); },
      [&] { inclusive_scan(x, out.reversed()); },
      [&] { exclusive_scan(x, 1'500'000'000, out.reversed()); },
      [&] { histogram(same_key, x, 1, out); },
      [&] { reduce_by_key(same_key, x, std::plus<>{}, zip(dev.alloc<int>(3), out)); },
  };
  for (const auto& call : calls) {
    fill(out, 0);
    call();
    EXPECT_EQ(out.read(0), 4'500'000'000) << "call " << &call - calls.data();
  }
  const auto real = dev.alloc<float>(1);
  sum(x, real);
  EXPECT_EQ(real.read(0), 4.5e9F);
  minimum(dev.upload({3, -5}), out);
  EXPECT_EQ(out.read(0), -5);
}

TEST_P(Conformance, AWiderStartWidensTheSum) {
  const auto x = dev.upload({1, 2});
  EXPECT_EQ(exclusive_scan(x, 0.5F).download(), (std::vector{0.5F, 1.5F}));
  EXPECT_EQ(exclusive_scan(x, int64_t{6'000'000'000}).read(1), 6'000'000'001);
  if (dev.target().has_double) {
    EXPECT_EQ(exclusive_scan(x, 6e9).read(1), 6e9 + 1);
  }
  const auto ones = dev.upload(std::vector<bfloat16>(9000, 1));
  EXPECT_EQ(reduce(ones, 0, std::plus<>{}), 9000.0F);
  EXPECT_EQ(reduce(ones, bfloat16{}, std::plus<>{}), bfloat16{9000});
  EXPECT_EQ(reduce_rows(ones.reshape(1, 9000), bfloat16{}, std::plus<>{}).read(0), bfloat16{9000});
  static_assert(
      std::same_as<decltype(reduce(dev.upload({uint8_t{1}}), uint8_t{}, std::plus<>{})), uint8_t>);
}

TEST_P(Conformance, TheSumOfSmallIntegersHas64Bits) {
  const int64_t n = is_fast() ? 12'000'000 : 70'000;
  EXPECT_EQ(sum(dev.upload(std::vector<uint16_t>(n, 65535))), 65535 * n);
  EXPECT_EQ(sum(dev.upload(std::vector<uint8_t>(n, 200))), 200 * n);
  EXPECT_EQ(sum(dev.upload(std::vector(n, Vec<int16_t, 2>{-32768, 1}))),
            (Vec<int64_t, 2>{-32768 * n, n}));
  const auto narrow = dev.alloc<int>(1);
  sum(dev.upload(std::vector(9, true)), narrow);
  EXPECT_EQ(narrow.read(0), 9);
}

}  // namespace
}  // namespace knap::test
