#include <knap/unique.hpp>

#include "algorithms/algorithms.hpp"

namespace knap::test {
namespace {

template <class T>
std::vector<T> without_repeats(std::vector<T> values) {
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

TEST_P(Conformance, UniqueKeepsTheFirstOfEachRun) {
  for (const int64_t n : telling_sizes(*this)) {
    const std::vector<int> values = random_ints(n, 0, 2);
    const auto x = dev.upload(values);
    const auto count = dev.alloc<int64_t>(1);
    copy(unique(x), x, count);
    EXPECT_TRUE(same(x.slice(0, count.read(0)).download(), without_repeats(values))) << n;
  }
}

TEST_P(Conformance, UniqueComparesValuesAndMovesBits) {
  const auto x = dev.upload({-0.0F, 0.0F, NAN, NAN, 1.0F, 1.0F});
  EXPECT_TRUE(same(evaluate(unique(x.reshape(2, 3))).download(), {-0.0F, NAN, NAN, 1.0F}));
  const auto follows = [](auto before, auto v) { return v == before + 1; };
  EXPECT_EQ(evaluate(unique(dev.upload({3, 4, 5, 9, 8, 9}), follows)).download(),
            (std::vector{3, 9, 8}));
}

TEST_P(Conformance, UniqueOfAFilterKeepsItsSizeOnTheDevice) {
  std::vector<int> values = random_ints(20'001, 0, 3);
  const auto x = dev.upload(values);
  const auto total = dev.alloc<int>(1);
  // A recording refuses any call that waits.
  dev.record([&] { sum(unique(filter(x, [](auto v) { return v > 1; })), total); }).replay();
  std::erase_if(values, [](int v) { return v <= 1; });
  values = without_repeats(values);
  EXPECT_EQ(total.read(0), std::accumulate(values.begin(), values.end(), 0));
}

}  // namespace
}  // namespace knap::test
