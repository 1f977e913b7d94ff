#include <knap/grouping.hpp>
#include <map>

#include "algorithms/algorithms.hpp"

namespace knap::test {
namespace {

TEST_P(Conformance, GroupsAreCombinedInTheirOldOrder) {
  for (const int64_t n : tiled_sizes(*this)) {
    const std::vector<int> keys = random_ints(n, -40, 40);
    const std::vector<Affine> maps = random_maps(n);
    std::map<int, Affine> groups;
    for (int64_t i = 0; i < n; ++i) {
      const auto [entry, is_new] = groups.try_emplace(keys[i], maps[i]);
      if (!is_new) entry->second = then(entry->second, maps[i]);
    }
    const auto [distinct, totals] = group_by(dev.upload(keys), dev.upload(maps), then);
    const auto pairs = zip(distinct, totals).download();
    EXPECT_TRUE(same(pairs, std::vector<std::tuple<int, Affine>>(groups.begin(), groups.end())))
        << n;
  }
}

TEST_P(Conformance, GroupsTakeTuplesAndWideValues) {
  using Wide = Vec<int64_t, 3>;
  const auto keys = dev.upload({5, 2, 5, 2, 5});
  const auto values =
      dev.upload({Wide{1, 1, 0}, Wide{1, 2, 0}, Wide{1, 4, 0}, Wide{1, 8, 0}, Wide{1, 16, 0}});
  const auto [distinct, totals] = group_by(zip(keys, iota<int>(dev, 5) / 4), values);
  EXPECT_EQ(distinct.download(), (std::vector<std::tuple<int, int>>{{2, 0}, {5, 0}, {5, 1}}));
  EXPECT_EQ(totals.download(), (std::vector{Wide{2, 10, 0}, Wide{2, 5, 0}, Wide{1, 16, 0}}));
}

TEST_P(Conformance, BucketsListTheirPositionsInOrder) {
  for (const int64_t n : tiled_sizes(*this)) {
    for (const int bins : {255, 70'000}) {
      if (bins > 255 && library::is_miniature(dev.target())) continue;
      const std::vector<int> keys = random_ints(n, -3, bins + 2);
      const auto bin_of = [&](int64_t i) { return keys[i] < 0 ? bins : std::min(keys[i], bins); };
      std::vector<int64_t> expected = counting<int64_t>(n);
      std::ranges::stable_sort(expected, {}, bin_of);
      const auto [order, offsets] = bucket(dev.upload(keys), bins);
      EXPECT_TRUE(same(order.download(), expected)) << n;
      EXPECT_TRUE(same(offsets.download(), tabulate<int64_t>(bins + 1,
                                                             [&](int bin) {
                                                               return std::ranges::lower_bound(
                                                                          expected, bin, {},
                                                                          bin_of) -
                                                                      expected.begin();
                                                             })))
          << n;
    }
  }
}

TEST_P(Conformance, EvenBinsHoldTheirLowerEdges) {
  using Counts = std::vector<int64_t>;
  const auto x =
      dev.upload({-0.1F, 0.0F, 0.25F, 0.49999997F, 0.5F, 1.0F, 1.0000001F, NAN, INFINITY});
  EXPECT_EQ(histogram_even(x, 0, 1, 4).download(), (Counts{1, 2, 1, 1}));
  EXPECT_EQ(histogram_even(filter(x, [](auto v) { return v != 0.25F; }), 0, 1, 2).download(),
            (Counts{2, 2}));
  for (const int bins : {49, 107, 1000}) {
    Counts ones(bins, 1);
    ones.back() = 2;
    EXPECT_EQ(histogram_even(iota<int>(dev, bins + 2) * 7, 0, 7 * bins, bins).download(), ones);
    EXPECT_EQ(histogram_even(iota(dev, bins + 3) + (INT64_MAX / 2 - 1), INT64_MAX / 2,
                             INT64_MAX / 2 + bins, bins)
                  .download(),
              ones);
  }
  if (!dev.target().has_double) return;
  EXPECT_EQ(histogram_even(dev.upload({-1e308, 0.0, 1.7e308}), -1.7e308, 1.7e308, 2).download(),
            (Counts{1, 2}));
}

TEST_P(Conformance, BinsLieBetweenAnyEdges) {
  const auto x = dev.upload({-1.0F, 0.0F, 0.5F, 1.0F, 9.0F, 10.0F, 11.0F, NAN});
  const auto counts = dev.alloc<int>(3);
  histogram_range(x, dev.upload({0, 1, 1, 10}), counts);
  EXPECT_EQ(counts.download(), (std::vector{2, 0, 3}));
}

}  // namespace
}  // namespace knap::test
