#include <algorithm>
#include <cmath>

#include "algorithms/algorithms.hpp"
#include "runtime/devices/device_state.hpp"

namespace knap::test {
namespace {

template <class T>
void expect_sorted_as_on_the_host(const Device& dev, std::vector<T> host, bool descends) {
  const auto keys = dev.upload(host);
  descends ? sort(keys, descending) : sort(keys);
  std::ranges::stable_sort(host, [&](T a, T b) {
    return !std::isnan(a) && (std::isnan(b) || (descends ? b < a : a < b));
  });
  EXPECT_TRUE(same(keys.download(), host));
}

TEST_P(Conformance, SortAtEverySizeAndOnSkewedKeys) {
  for (const int64_t size : telling_sizes(*this)) {
    if (size < 2'000'000) expect_sorted_as_on_the_host(dev, random_bits<uint32_t>(size), false);
  }
  constexpr int size = 20'000;
  std::vector<uint32_t> skewed = random_bits<uint32_t>(size);
  for (uint32_t& key : skewed) key >>= key % 32;
  for (const auto& keys : {skewed, counting<uint32_t>(size), std::vector(size, UINT32_MAX)})
    expect_sorted_as_on_the_host(dev, keys, false);
}

TEST_P(Conformance, ARecordedSortSuitsTheKeysOfEachReplay) {
  constexpr int size = 40'001;
  const auto keys = dev.alloc<uint32_t>(size);
  const Recording sorting = dev.record([&] { sort(keys); });
  for (const uint32_t mask : {UINT32_MAX, 0xFFFFU}) {
    std::vector<uint32_t> host = random_bits<uint32_t>(size);
    for (uint32_t& key : host) key &= mask;
    keys.upload(host);
    sorting.replay();
    std::ranges::sort(host);
    EXPECT_TRUE(same(keys.download(), host));
  }
}

TEST_P(Conformance, SortEveryKindOfKey) {
  expect_sorted_as_on_the_host(dev, random_bits<int8_t>(9001), true);
  expect_sorted_as_on_the_host(dev, random_bits<uint16_t>(9001), true);
  expect_sorted_as_on_the_host(dev, random_bits<int64_t>(9001), false);
  expect_sorted_as_on_the_host(dev, random_bits<double>(9001), true);
  expect_sorted_as_on_the_host(dev, random_bits<float16>(9001), false);
  expect_sorted_as_on_the_host(dev, random_bits<bfloat16>(9001), true);
  std::vector<float> floats = random_bits<float>(9001);
  floats.insert(floats.end(), {0.0F, -0.0F, 0.0F, -0.0F, INFINITY, -INFINITY, NAN, -NAN});
  expect_sorted_as_on_the_host(dev, floats, false);
  expect_sorted_as_on_the_host(dev, floats, true);
}

/// Sorts by `how`, with each key's position as its value.
template <class CallOptions, class Before>
void expect_stable(const Device& dev, const std::vector<int>& host, CallOptions how,
                   Before before) {
  const auto both = dev.alloc<int>(host.size(), 2);
  both.col(0).upload(host);
  copy(iota<int>(dev, host.size()), both.col(1));
  sort_by_key(both.col(0), both.col(1), how);
  std::vector<int> order = counting<int>(std::ssize(host));
  std::ranges::stable_sort(order, [&](int a, int b) { return before(host[a], host[b]); });
  EXPECT_TRUE(same(both.col(1).download(), order));
  EXPECT_TRUE(same(both.col(0).download(),
                   tabulate<int>(std::ssize(host), [&](int i) { return host[order[i]]; })));
}

TEST_P(Conformance, SortByKeyIsStable) {
  expect_stable(dev, random_ints(is_fast() ? 4'200'001 : 20'001, -300, 300), descending,
                std::greater<>{});
  const auto by_tens = [](auto a, auto b) { return a / 10 < b / 10; };
  for (const int size : {2, 31, 33, 64, 4097, 13'000})
    expect_stable(dev, random_ints(size, -300, 300), by_tens, by_tens);
}

TEST_P(Conformance, TheStandardOrdersOfNumbersNeedNoComparisons) {
  std::greater<> greater;
  std::less<int> less;
  std::greater<int8_t> narrowing;
  EXPECT_TRUE(detail::order_of<int>(greater).descending);
  EXPECT_FALSE(detail::order_of<int>(less).comes_before);
  EXPECT_FALSE((detail::is_one_of<decltype(narrowing), int, std::greater>));
  expect_stable(dev, random_ints(5000, -300, 300), greater, greater);
}

TEST_P(Conformance, SortMovesLargeValuesAndOrdersPairs) {
  using Big = std::array<int, 9>;
  const auto keys = dev.upload<uint32_t>({3, 1, 2});
  const auto values = dev.upload<Big>({Big{30}, Big{10}, Big{20}});
  sort_by_key(keys, values);
  EXPECT_EQ(values.download(), (std::vector{Big{10}, Big{20}, Big{30}}));
  using Pair = std::pair<int8_t, float>;
  const auto pairs = dev.upload<Pair>({{2, 1}, {-1, 5}, {2, -3}});
  sort(pairs);
  EXPECT_EQ(pairs.download(), (std::vector<Pair>{{-1, 5}, {2, -3}, {2, 1}}));
}

TEST_P(Conformance, AComparisonThatIsNoOrderLosesNothing) {
  std::vector<uint32_t> host = random_bits<uint32_t>(13'000);
  const auto keys = dev.upload(host);
  sort(keys, [](auto a, auto b) { return (a * 31 + b) % 7 < 3; });
  std::vector<uint32_t> got = keys.download();
  std::ranges::sort(got);
  std::ranges::sort(host);
  EXPECT_TRUE(same(got, host));
}

TEST_P(Conformance, ScansAndSortsPastFourBillionElements) {
  constexpr int64_t size = (int64_t{1} << 32) + 9;
  const runtime::Driver& driver = *dev.knap_state().driver;
  if (!is_fast() || dev == Device::open("cpu") || driver.max_allocation_bytes < 4 * size ||
      driver.memory_bytes < 8 * size)
    GTEST_SKIP() << "it needs a GPU with 32 GiB";
  const auto keys =
      evaluate(generate(dev, size, [](Index i) { return cast<uint8_t>(i == 5) * uint8_t{200}; }));
  const auto bytes = dev.alloc<uint8_t>(size);
  copy(keys, bytes);
  sort(bytes);
  EXPECT_EQ(argmax(bytes), size - 1);
  fill(keys, 1);
  inclusive_scan(keys, keys);
  EXPECT_EQ(keys.read(size - 1), 9);
}

TEST_P(Conformance, SortsPastFourBillionWideKeys) {
  constexpr int64_t size = (int64_t{1} << 32) + 9;
  const runtime::Driver& driver = *dev.knap_state().driver;
  if (!is_fast() || dev == Device::open("cpu") || driver.max_allocation_bytes < 8 * size ||
      driver.memory_bytes < 12 * size)
    GTEST_SKIP() << "it needs a GPU with 48 GiB";
  // Every 32-bit number once, and 0 nine more times.
  const auto keys = evaluate(generate(dev, size, [](const Index& i) {
    return select(i >> 32 == 0, cast<uint32_t>(i) * 0x9E3779B1U, 0U);
  }));
  sort(keys);
  EXPECT_EQ(count_if(zip(keys, iota(dev, size)),
                     [](auto both) { return get<0>(both) != max(get<1>(both) - 9, 0); }),
            0);
}

}  // namespace
}  // namespace knap::test
