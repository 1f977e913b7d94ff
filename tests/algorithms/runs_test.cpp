#include <knap/runs.hpp>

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

/// Keys that change at each offset.
std::vector<int> keys_of_rows(const std::vector<int>& offsets) {
  std::vector<int> keys;
  for (size_t row = 1; row < offsets.size(); ++row)
    keys.resize(offsets[row], static_cast<int>(row));
  return keys;
}

TEST_P(Conformance, RunsAreMeasuredAndExpandedAgain) {
  for (const int64_t n : tiled_sizes(*this)) {
    const std::vector<int> offsets = mixed_offsets(n, 1);
    const std::vector<int> keys = keys_of_rows(offsets);
    const auto x = dev.upload(keys);
    const auto [firsts, lengths] = run_lengths(x);
    EXPECT_TRUE(same(firsts.download(), without_repeats(keys))) << n;
    EXPECT_TRUE(same(expand(firsts, lengths).download(), keys)) << n;
    const auto counts = adjacent_difference(dev.upload(offsets));
    EXPECT_TRUE(same(expand(iota<int>(dev, counts.size()), counts).download(), keys)) << n;
    const auto [again, starts] = unique_by_key(x, iota<int>(dev, n));
    std::vector<int> expected = without_repeats(offsets);
    expected.pop_back();
    EXPECT_TRUE(same(again.download(), without_repeats(keys))) << n;
    EXPECT_TRUE(same(starts.download(), expected)) << n;
  }
}

TEST_P(Conformance, ScansByKeyRestartAtEachRun) {
  for (const int64_t n : tiled_sizes(*this)) {
    const std::vector<int> keys = keys_of_rows(mixed_offsets(n, 2));
    const std::vector<Affine> maps = random_maps(n);
    std::vector<Affine> inclusive = maps, exclusive(n, Affine{3, 4});
    for (int64_t i = 1; i < n; ++i) {
      if (keys[i] != keys[i - 1]) continue;
      inclusive[i] = then(inclusive[i - 1], maps[i]);
      exclusive[i] = then(Affine{3, 4}, inclusive[i - 1]);
    }
    const auto k = dev.upload(keys);
    const auto x = dev.upload(maps);
    EXPECT_TRUE(same(inclusive_scan_by_key(k, x, then).download(), inclusive)) << n;
    exclusive_scan_by_key(k, x, Affine{3, 4}, then, x);
    EXPECT_TRUE(same(x.download(), exclusive)) << n;
  }
}

TEST_P(Conformance, NeighboursAreCombinedInPlace) {
  const auto x = dev.upload<uint8_t>({5, 7, 3, 3});
  EXPECT_EQ(adjacent_difference(x).download(), (std::vector<uint8_t>{5, 2, 252, 0}));
  adjacent_difference(x, [](auto own, auto before) { return own * 10 + before; }, x);
  EXPECT_EQ(x.download(), (std::vector<uint8_t>{5, 75, 37, 33}));
}

}  // namespace
}  // namespace knap::test
