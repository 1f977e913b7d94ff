#include <knap/merge.hpp>

#include "algorithms/algorithms.hpp"

namespace knap::test {
namespace {

constexpr auto by_scale = [](auto f, auto g) { return f.scale < g.scale; };

/// Each element's shift tells it from its equals.
std::vector<Affine> sorted_maps(int64_t count, int distinct, uint32_t first_shift) {
  std::vector<int> keys = random_ints(count, 0, distinct - 1);
  std::ranges::sort(keys);
  return tabulate<Affine>(
      count, [&](int i) { return Affine{static_cast<uint32_t>(keys[i]), first_shift + i}; });
}

TEST_P(Conformance, MergesAndSetsTreatDuplicatesAsTheStandardLibraryDoes) {
  for (const int64_t n : tiled_sizes(*this)) {
    for (const int distinct : {3, static_cast<int>(n / 2) + 1}) {
      const auto a = sorted_maps(distinct == 3 ? n / 3 : n - n / 3, distinct, 0);
      const auto b = sorted_maps(n - std::ssize(a), distinct, 1 << 30);
      const auto x = dev.upload(a), y = dev.upload(b);
      const auto expected = [&](auto algorithm) {
        std::vector<Affine> result;
        algorithm(a, b, std::back_inserter(result), by_scale);
        return result;
      };
      SCOPED_TRACE(testing::Message() << n << " with " << distinct);
      EXPECT_TRUE(same(merge(x, y, by_scale).download(), expected(std::ranges::merge)));
      EXPECT_TRUE(same(set_union(x, y, by_scale).download(), expected(std::ranges::set_union)));
      EXPECT_TRUE(same(set_intersection(x, y, by_scale).download(),
                       expected(std::ranges::set_intersection)));
      EXPECT_TRUE(
          same(set_difference(x, y, by_scale).download(), expected(std::ranges::set_difference)));
      EXPECT_TRUE(same(set_symmetric_difference(x, y, by_scale).download(),
                       expected(std::ranges::set_symmetric_difference)));
    }
  }
}

TEST_P(Conformance, ValuesFollowTheirMergedKeys) {
  if (!dev.target().has_double) GTEST_SKIP() << "its values are doubles";
  for (const int64_t n : tiled_sizes(*this)) {
    const auto thirds = iota<int>(dev, n) / -3, halves = iota<int>(dev, n / 2) / -2;
    const auto [keys, values] = merge_by_key(thirds, iota<double>(dev, n), halves,
                                             iota<double>(dev, n / 2) + 0.5, descending);
    auto pairs = tabulate<std::pair<int, double>>(n + n / 2, [&](int i) {
      return i < n ? std::pair(i / -3, i * 1.0)
                   : std::pair(static_cast<int>(i - n) / -2, static_cast<double>(i - n) + 0.5);
    });
    std::ranges::stable_sort(pairs, std::greater(), &std::pair<int, double>::first);
    EXPECT_TRUE(
        same(keys.download(), tabulate<int>(keys.size(), [&](int i) { return pairs[i].first; })))
        << n;
    EXPECT_TRUE(same(values.download(),
                     tabulate<double>(keys.size(), [&](int i) { return pairs[i].second; })))
        << n;
  }
}

TEST_P(Conformance, UnsortedInputsGiveSomeOfTheirElements) {
  const int64_t n = library::is_miniature(dev.target()) ? 2500 : 70'001;
  const auto x = dev.upload(random_ints(n, 1, 9)), y = dev.upload(random_ints(n / 2, 1, 9));
  for (const std::vector<int>& result :
       {merge(x, y).download(), set_union(x, y).download(), set_intersection(x, y).download()}) {
    EXPECT_LE(std::ssize(result), n + n / 2);
    EXPECT_TRUE(std::ranges::all_of(result, [](int v) { return v >= 1 && v <= 9; }));
  }
}

}  // namespace
}  // namespace knap::test
