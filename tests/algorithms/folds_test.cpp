// Reductions, scans and histograms.
#include <cmath>

#include "algorithms/algorithms.hpp"

namespace knap::test {
namespace {

TEST_P(Conformance, SumsAndScansAtEverySize) {
  for (const int64_t size : telling_sizes(*this)) {
    std::vector<uint32_t> host = random_bits<uint32_t>(size);
    const auto x = dev.upload(host);
    ASSERT_EQ(sum(x), std::accumulate(host.begin(), host.end(), 0U)) << size;
    std::vector<uint32_t> before(host.size());
    std::exclusive_scan(host.begin(), host.end(), before.begin(), 5U);
    ASSERT_TRUE(same(exclusive_scan(x, 5).download(), before));
    std::inclusive_scan(host.begin(), host.end(), host.begin());
    ASSERT_TRUE(same(inclusive_scan(x).download(), host));
  }
}

TEST_P(Conformance, OperatorsNeedNotCommute) {
  for (const int64_t size : telling_sizes(*this)) {
    std::vector<Affine> host = random_maps(size);
    const auto maps = dev.upload(host);
    ASSERT_EQ(reduce(maps, {1, 0}, then),
              std::accumulate(host.begin(), host.end(), Affine{1, 0}, then))
        << size;
    std::partial_sum(host.begin(), host.end(), host.begin(), then);
    ASSERT_TRUE(same(inclusive_scan(maps, then).download(), host));
  }
}

TEST_P(Conformance, SmallIntegersPromoteAndSpansMayBeStrided) {
  const auto bytes = dev.upload(std::vector<uint8_t>(30'000, 200));
  EXPECT_EQ(sum(bytes), 6'000'000);
  EXPECT_EQ(reduce(bytes.slice(1, 30'000, 3), int64_t{0}, std::plus<>{}), 2'000'000);
  const auto out = dev.zeros<int64_t>(20'000);
  inclusive_scan(bytes.slice(3, 10'003), out.slice(19'999, -1, -2));
  EXPECT_EQ(out.slice(0, 4).download(), (std::vector<int64_t>{0, 2'000'000, 0, 1'999'800}));
  EXPECT_EQ(sum(dev.upload<Vec2f>({{1, 2}, {3, 4}})), (Vec2f{4, 6}));
}

TEST_P(Conformance, FloatsComeOutTheSameOnEveryRun) {
  const int64_t size = telling_sizes(*this).back();
  const std::vector<int> host = random_ints(size, 0, 999);
  const auto x = evaluate(transform(dev.upload(host), [](auto v) { return v * 0.1F; }));
  const std::vector<float> first = inclusive_scan(x).download();
  const float total = sum(x);
  const double exact = 0.1 * std::accumulate(host.begin(), host.end(), 0.0);
  EXPECT_NEAR(total, exact, 1e-5 * exact);
  EXPECT_NEAR(first.back(), exact, 1e-5 * exact);
  for (int run = 0; run < (is_fast() ? 5 : 1); ++run) {
    ASSERT_TRUE(same(inclusive_scan(x).download(), first));
    ASSERT_EQ(sum(x), total);
  }
}

TEST_P(Conformance, ExtremesIgnoreNanAndTakeTheFirst) {
  EXPECT_EQ(maximum(dev.upload({-9, -4, -6})), -4);
  std::vector<float> host(20'000, 1);
  host[0] = host[9000] = NAN;
  host[77] = host[15'000] = -2;
  host[19'998] = host[19'999] = INFINITY;
  const auto x = dev.upload(host);
  EXPECT_EQ(minimum(x), -2);
  EXPECT_EQ(argmin(x), 77);
  EXPECT_EQ(argmax(x), 19'998);
  EXPECT_EQ(count_if(x, [](auto v) { return isnan(v); }), 2);
  EXPECT_ERROR_HERE(argmin(x.slice(0, 1)), "not NaN");
}

TEST_P(Conformance, RowsOfEveryLength) {
  for (const auto& [rows, length] : {std::pair{300, 3}, {7, 100}, {3, 10'001}, {1, 5}}) {
    const std::vector<Affine> host = random_maps(rows * length);
    EXPECT_TRUE(same(reduce_rows(dev.upload(host).reshape(rows, length), {1, 0}, then).download(),
                     tabulate<Affine>(rows, [&, length = length](int row) {
                       return std::accumulate(&host[row * length], &host[row * length] + length,
                                              Affine{1, 0}, then);
                     })));
  }
  const auto m = evaluate(iota<int>(dev, 400)).reshape(200, 2);
  EXPECT_EQ(reduce_rows(m.transposed(), 0, std::plus<>{}).download(),
            (std::vector{39'800, 40'000}));
}

TEST_P(Conformance, RunsOfEqualKeys) {
  std::vector<int> keys = random_ints(20'000, 0, 40);
  for (size_t i = 1; i < keys.size(); ++i)
    keys[i] = keys[i] > 3 || (i > 100 && i < 9000) ? keys[i - 1] : keys[i];
  const std::vector<Affine> maps = random_maps(std::ssize(keys));
  std::vector<int> wanted_keys;
  std::vector<Affine> wanted;
  for (size_t i = 0; i < keys.size(); ++i) {
    if (i == 0 || keys[i] != keys[i - 1]) {
      wanted_keys.push_back(keys[i]);
      wanted.push_back({1, 0});
    }
    wanted.back() = then(wanted.back(), maps[i]);
  }
  const auto [run_keys, totals] = reduce_by_key(dev.upload(keys), dev.upload(maps), then);
  EXPECT_TRUE(same(run_keys.download(), wanted_keys));
  EXPECT_TRUE(same(totals.download(), wanted));
}

TEST_P(Conformance, RunsThatSpanManyTiles) {
  constexpr int size = 70'001;
  const std::vector<Affine> maps = random_maps(size);
  const auto values = dev.upload(maps);
  const auto run_keys = dev.alloc<int>(size);
  const auto totals = dev.alloc<Affine>(size);
  const auto count = dev.alloc<int64_t>(1);
  for (const int length : {1, 16, 4096, 30'000, size}) {
    std::vector<Affine> wanted((size + length - 1) / length, {1, 0});
    for (int i = 0; i < size; ++i) wanted[i / length] = then(wanted[i / length], maps[i]);
    const auto keys = dev.upload(tabulate<int>(size, [&](int i) { return i / length; }));
    reduce_by_key(keys, values, then, zip(run_keys, totals), count);
    ASSERT_EQ(count.read(0), std::ssize(wanted));
    EXPECT_TRUE(same(totals.slice(0, wanted.size()).download(), wanted));
    EXPECT_TRUE(
        same(run_keys.slice(0, wanted.size()).download(), counting<int>(std::ssize(wanted))));
  }
}

TEST_P(Conformance, TheFirstExtremeAmongManyChunks) {
  std::vector<float> host(100'003, NAN);
  host[70'000] = host[90'000] = -INFINITY;
  EXPECT_EQ(argmax(dev.upload(host)), 70'000);
  host[95'000] = -0.0F;
  host[99'000] = 0.0F;
  EXPECT_EQ(argmax(dev.upload(host)), 95'000);
  std::vector<int8_t> bytes(100'003, -128);
  EXPECT_EQ(argmax(dev.upload(bytes)), 0);
  bytes.back() = -127;
  EXPECT_EQ(argmax(dev.upload(bytes)), 100'002);
}

TEST_P(Conformance, SkewedHistogramsOfManyBinsAndOfFloats) {
  std::vector<int> indices = random_ints(40'001, 0, 999'999);
  for (int& each : indices) each >>= each % 20;
  const auto on_device = dev.upload(indices);
  const auto weights = dev.upload(tabulate<float>(40'001, [](int i) { return i % 7 - 2; }));
  std::vector<int64_t> counts(900'000);
  for (const int each : indices) {
    if (each < 900'000) ++counts[each];
  }
  EXPECT_TRUE(same(histogram(on_device, 900'000).download(), counts));
  for (const int bins : {6, 200, 9000}) {
    std::vector<float> sums(bins);
    for (int i = 0; i < 40'001; ++i) {
      if (indices[i] < bins) sums[indices[i]] += static_cast<float>(i % 7 - 2);
    }
    EXPECT_TRUE(same(histogram(on_device, weights, bins).download(), sums));
  }
}

TEST_P(Conformance, HistogramsOfAnyNumberOfBins) {
  for (const int bins : {3, 1000, 300'000}) {
    for (const int64_t size : {int64_t{1}, telling_sizes(*this).back()}) {
      std::vector<int> host = random_ints(size, -2, bins + 1);
      std::fill_n(host.begin(), size / 2, 1);
      std::vector<int64_t> wanted(bins);
      for (const int bin : host) {
        if (bin >= 0 && bin < bins) ++wanted[bin];
      }
      ASSERT_TRUE(same(histogram(dev.upload(host), bins).download(), wanted));
    }
  }
  const auto counts = dev.upload<uint32_t>({9, 9, 9, 9});
  histogram(filter(dev.upload<uint8_t>({0, 2, 255, 2, 1}), [](auto b) { return b != 1; }), 3,
            counts);
  EXPECT_EQ(counts.download(), (std::vector<uint32_t>{1, 0, 2, 9}));
}

TEST_P(Conformance, HistogramsWithWeights) {
  const auto bins = dev.upload({2, 0, 7, 2, -1});
  EXPECT_EQ(histogram(bins, dev.upload({5, -3, 100, 6, 100}), 4).download(),
            (std::vector{-3, 0, 11, 0}));
  EXPECT_EQ(histogram(bins, dev.upload<float>({0.5, -3, 100, 6, 100}), 4).download(),
            (std::vector<float>{-3, 0, 6.5, 0}));
}

TEST_P(Conformance, AHistogramOfFloatsCanBeRecorded) {
  const auto bins = dev.upload({2, 9, 2, 0, -1, 2});
  const auto weights = dev.upload({1.0F, 2.0F, 4.0F, 8.0F, 16.0F, 32.0F});
  const auto totals = dev.alloc<float>(4);
  dev.record([&] { histogram(bins, weights, 4, totals); }).replay();
  EXPECT_EQ(totals.download(), (std::vector<float>{8, 0, 37, 0}));
}

TEST_P(Conformance, FoldsPastFourBillionElements) {
  if (!is_fast()) GTEST_SKIP() << "it is slow, so only GPUs and the CPU's widest target run it";
  constexpr int64_t size = (int64_t{1} << 32) + 9;
  const auto last_only = generate(dev, size, [](Index i) { return cast<uint8_t>(i == size - 1); });
  EXPECT_EQ(argmax(last_only), size - 1);
  EXPECT_EQ(histogram(last_only, 2).download(), (std::vector<int64_t>{size - 1, 1}));
  EXPECT_EQ(
      evaluate(filter(iota(dev, size), [](Index i) { return (i & UINT32_MAX) == 8; })).download(),
      (std::vector<int64_t>{8, size - 1}));
}

}  // namespace
}  // namespace knap::test
