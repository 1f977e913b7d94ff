#include <knap/order.hpp>
#include <map>

#include "algorithms/algorithms.hpp"

namespace knap::test {
namespace {

template <class T, class Order>
std::vector<int64_t> stable_order(std::span<const T> values, Order order) {
  std::vector<int64_t> positions = counting<int64_t>(std::ssize(values));
  std::ranges::stable_sort(positions, order, [&](int64_t i) { return values[i]; });
  return positions;
}

template <class T>
void expect_top(const Device& dev, const std::vector<T>& values, int64_t rows, int64_t k) {
  const int64_t length = std::ssize(values) / rows;
  std::vector<T> best;
  std::vector<int64_t> places;
  for (int64_t row = 0; row < rows; ++row) {
    const auto order =
        stable_order(std::span(values).subspan(row * length, length), std::greater());
    for (const int64_t i : std::span(order).first(std::min(k, length))) {
      best.push_back(values[row * length + i]);
      places.push_back(i);
    }
  }
  const auto [found, positions] = top_k(dev.upload(values).reshape(rows, length), k);
  EXPECT_TRUE(same(found.download(), best)) << k << " of " << rows << " x " << length;
  EXPECT_TRUE(same(positions.download(), places)) << k << " of " << rows << " x " << length;
}

TEST_P(Conformance, APartitionIsStable) {
  for (const int64_t n : telling_sizes(*this)) {
    std::vector<int> values = random_ints(n, 0, 1000);
    const auto is_low = [](auto v) { return v < 300; };
    const auto [parts, count] = partition(dev.upload(values), is_low);
    EXPECT_EQ(count, std::ranges::stable_partition(values, is_low).begin() - values.begin()) << n;
    EXPECT_TRUE(same(parts.download(), values)) << n;
  }
}

TEST_P(Conformance, ArgsortIsStable) {
  for (const int64_t n : tiled_sizes(*this)) {
    const std::vector<int> values = random_ints(n, -50, 50);
    EXPECT_TRUE(
        same(argsort(dev.upload(values)).download(), stable_order(std::span(values), std::less())))
        << n;
  }
  const auto x = dev.upload({3, 9, 3, 1, 2, 8});
  EXPECT_EQ(argsort(x.reshape(2, 3), [](auto a, auto b) { return a > b; }).download(),
            (std::vector<int64_t>{1, 0, 2, 2, 1, 0}));
}

TEST_P(Conformance, TopKGivesTheEarlierOfEquals) {
  for (const int64_t n : tiled_sizes(*this)) {
    const std::vector<int> values =
        random_ints(n, -static_cast<int>(n / 50), static_cast<int>(n / 50));
    for (const int64_t k : {int64_t{1}, int64_t{20}, n / 7}) expect_top(dev, values, 1, k);
  }
  const int64_t n = library::is_miniature(dev.target()) ? 1000 : 40'001;
  expect_top(dev, std::vector<int>(n, INT32_MIN), 1, 5);
  expect_top(dev, counting<int>(3 * n), 3, 9);
  expect_top(dev, random_ints(3 * n, 0, 99), 3, n / 3);
  expect_top(dev, random_bits<int64_t>(n), 1, 11);
  expect_top(dev, random_bits<int8_t>(n), 1, n / 9);
}

// Each round of a radix select sets only a few of these aside.
TEST_P(Conformance, TopKGivesTheBestOfKeysOfEveryMagnitude) {
  constexpr int64_t rows = 11;
  for (const int64_t length : {16, 33, 700}) {
    std::vector<int64_t> values = random_bits<int64_t>(rows * length);
    for (int64_t& each : values) each >>= each & 63;
    for (const int64_t k : {int64_t{1}, length / 10, length / 3}) expect_top(dev, values, rows, k);
  }
}

TEST_P(Conformance, RowsOfFloatsAreSortedStablyWithNaNsLast) {
  constexpr int64_t rows = 5;
  for (const int64_t length : {31, 32, 700}) {
    const std::vector<int> picks = random_ints(rows * length, -40, 40);
    const auto values = tabulate<float>(rows * length, [&](int i) {
      return picks[i] % 9 == 0 ? NAN : std::ldexp(static_cast<float>(picks[i]), picks[i]);
    });
    const auto is_less = [](float a, float b) { return !std::isnan(a) && !(b <= a); };
    std::vector<int64_t> places;
    for (int64_t row = 0; row < rows; ++row)
      std::ranges::copy(stable_order(std::span(values).subspan(row * length, length), is_less),
                        std::back_inserter(places));
    EXPECT_TRUE(same(argsort(dev.upload(values).reshape(rows, length)).download(), places))
        << length;
  }
}

TEST_P(Conformance, TopKTakesAnOrderAndPutsNaNsLast) {
  std::vector<float> values(100, NAN);
  values[70] = -0.0F;
  values[80] = 0.0F;
  values[90] = -INFINITY;
  const auto x = dev.upload(values);
  const auto best = dev.alloc<float>(4);
  const auto places = dev.alloc<int>(4);
  top_k(x, 4, zip(best, places));
  EXPECT_TRUE(same(best.download(), {-0.0F, 0.0F, -INFINITY, NAN}));
  EXPECT_EQ(places.download(), (std::vector{70, 80, 90, 0}));
  EXPECT_EQ(top_k(x, 2, std::less<>{}).second.download(), (std::vector<int64_t>{90, 70}));
  const auto maps = dev.upload({Affine{1, 9}, Affine{4, 0}, Affine{4, 5}});
  EXPECT_EQ(top_k(maps, 1, [](auto f, auto g) { return f.shift < g.shift; }).first.download(),
            (std::vector{Affine{4, 0}}));
}

TEST_P(Conformance, AShuffleIsAPermutationThatTheSeedFixes) {
  for (const int64_t n : tiled_sizes(*this)) {
    std::vector<int> shuffled = shuffle(iota<int>(dev, n), 7).download();
    EXPECT_TRUE(n < 33 || shuffled != counting<int>(n));
    std::ranges::sort(shuffled);
    EXPECT_TRUE(same(shuffled, counting<int>(n))) << n;
  }
  const auto x = dev.upload(counting<int>(8));
  EXPECT_EQ(shuffle(x, 1).download(), (std::vector{7, 2, 6, 1, 4, 5, 0, 3}));
  EXPECT_EQ(shuffle(x.reshape(4, 2), 2).download(), (std::vector{6, 7, 0, 1, 2, 3, 4, 5}));
}

TEST_P(Conformance, EveryShuffleOfFourIsAsLikely) {
  if (!is_fast()) GTEST_SKIP() << "it takes thousands of launches";
  constexpr int each = 200;
  const auto orders = dev.alloc<int>(24 * each, 4);
  const auto x = dev.upload(counting<int>(4));
  for (int seed = 0; seed < 24 * each; ++seed) shuffle(x, seed, orders.row(seed));
  const std::vector<int> all = orders.download();
  std::map<std::vector<int>, int> counts;
  for (auto row = all.begin(); row != all.end(); row += 4) ++counts[{row, row + 4}];
  double chi_squared = 0;
  for (const auto& [order, count] : counts) chi_squared += std::pow(count - each, 2) / each;
  EXPECT_EQ(counts.size(), 24U);
  EXPECT_LT(chi_squared, 49.7);  // the 99.9th percentile for 23 degrees of freedom
}

}  // namespace
}  // namespace knap::test
