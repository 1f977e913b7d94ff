#include <knap/segments.hpp>

#include "algorithms/algorithms.hpp"
#include "support/errors.hpp"
#include "target/target_info.hpp"

namespace knap::test {
namespace {

TEST_P(Conformance, RowsOfMixedLengthsAreReducedAndScannedInOrder) {
  for (const int64_t n : tiled_sizes(*this)) {
    const std::vector<int> offsets = mixed_offsets(n, 3);
    const std::vector<Affine> maps = random_maps(n);
    const Affine start{7, 1};
    std::vector<Affine> totals, exclusive(n), inclusive(n);
    for (size_t row = 1; row < offsets.size(); ++row) {
      const auto first = maps.begin() + offsets[row - 1], end = maps.begin() + offsets[row];
      totals.push_back(std::accumulate(first, end, start, then));
      std::exclusive_scan(first, end, exclusive.begin() + offsets[row - 1], start, then);
      std::partial_sum(first, end, inclusive.begin() + offsets[row - 1], then);
    }
    const auto x = dev.upload(maps);
    const Segments<Affine> rows = segments(x, dev.upload(offsets));
    EXPECT_TRUE(same(reduce_rows(rows, start, then).download(), totals)) << n;
    EXPECT_TRUE(same(exclusive_scan(rows, start, then).download(), exclusive)) << n;
    inclusive_scan(rows, then, x);
    EXPECT_TRUE(same(x.download(), inclusive)) << n;
  }
}

TEST_P(Conformance, ASparseProductIsOneCall) {
  const int64_t n = tiled_sizes(*this).back();
  const std::vector<int> offsets = mixed_offsets(n, 4), columns = random_ints(n, 0, 7);
  const auto vector = dev.upload(counting<float>(8, -4));
  const auto rows = segments(gather(vector, dev.upload(columns)) * 0.5, dev.upload(offsets));
  const auto expected = tabulate<float>(std::ssize(offsets) - 1, [&](int row) {
    return std::accumulate(columns.begin() + offsets[row], columns.begin() + offsets[row + 1], 0.0,
                           [](double total, int c) { return total + (c - 4) * 0.5; });
  });
  const bool reproduces =
      dev.target().dialect != Dialect::glsl && features_of(dev.target()).f32 != Exactness::none;
  for (const Math mode : {Math::precise, Math::reproducible}) {
    if (mode == Math::reproducible && !reproduces) continue;
    EXPECT_TRUE(same(reduce_rows(rows, 0.0F, std::plus<>{}, mode).download(), expected));
  }
}

TEST_P(Conformance, RowsNeedNotCoverTheArray) {
  const auto x = dev.upload({9, 8, 7, 6, 5, 4, 3});
  const auto rows = segments(x, dev.upload<int64_t>({2, 2, 5}));
  EXPECT_EQ(reduce_rows(rows, 100, std::plus<>{}).download(), (std::vector{100, 118}));
  EXPECT_EQ(inclusive_scan(rows).download(), (std::vector{9, 17, 7, 13, 18, 4, 7}));
  sort_rows(rows);
  EXPECT_EQ(x.download(), (std::vector{9, 8, 5, 6, 7, 4, 3}));
}

TEST_P(Conformance, RowsOfMixedLengthsAreSortedStably) {
  for (const int64_t n : tiled_sizes(*this)) {
    const std::vector<int> offsets = mixed_offsets(n, 5), keys = random_ints(n, 0, 300);
    std::vector<int> order = counting<int>(n);
    for (size_t row = 1; row < offsets.size(); ++row)
      std::stable_sort(order.begin() + offsets[row - 1], order.begin() + offsets[row],
                       [&](int a, int b) { return keys[a] > keys[b]; });
    const auto k = dev.upload(keys), v = dev.upload(counting<int>(n));
    sort_rows_by_key(segments(k, dev.upload(offsets)), v, descending);
    EXPECT_TRUE(same(v.download(), order)) << n;
    EXPECT_TRUE(same(k.download(), tabulate<int>(n, [&](int i) { return keys[order[i]]; }))) << n;
  }
}

TEST_P(Conformance, ABadOrderLosesNoElementOfARow) {
  const int n = library::is_miniature(dev.target()) ? 2000 : 50'000;
  const auto x = dev.upload(counting<uint32_t>(n));
  const std::vector offsets{0, 50, n / 4, n};
  sort_rows(segments(x, dev.upload(offsets)),
            [](auto a, auto b) { return ((a * 77U + b) * 0x9E3779B1U >> 20 & 1U) != 0U; });
  std::vector<uint32_t> result = x.download();
  for (size_t row = 1; row < offsets.size(); ++row)
    std::sort(result.begin() + offsets[row - 1], result.begin() + offsets[row]);
  EXPECT_TRUE(same(result, counting<uint32_t>(n)));
}

TEST_P(Conformance, BadOffsetsAreReported) {
  const std::vector<int> values = random_ints(5000, 0, 99);
  const auto x = dev.upload(values);
  for (const std::vector<int>& offsets :
       {std::vector{0, 4000, 30, 5000}, {0, 10, 5001}, {-1, 5}, {0, INT32_MAX, INT32_MIN, 7}}) {
    const auto rows = segments(x, dev.upload(offsets));
    EXPECT_ERROR_HERE(reduce_rows(rows, 0, std::plus<>{}).download(), "fall");
    EXPECT_ERROR_HERE((sort_rows(rows), dev.synchronize()), "may not fall, or pass the end");
    EXPECT_TRUE(same(x.download(), values));
  }
}

}  // namespace
}  // namespace knap::test
