#include <knap/search.hpp>

#include "algorithms/algorithms.hpp"

namespace knap::test {
namespace {

TEST_P(Conformance, BoundsAreThoseOfTheStandardLibrary) {
  for (const int64_t n : tiled_sizes(*this)) {
    std::vector<int> sorted = random_ints(n, 0, static_cast<int>(n / 2));
    std::ranges::sort(sorted);
    const std::vector<int> values =
        random_ints(std::min<int64_t>(n + 5, 300'000), -2, static_cast<int>(n / 2) + 2);
    const auto x = dev.upload(sorted), v = dev.upload(values);
    EXPECT_TRUE(same(lower_bound(x, v).download(),
                     tabulate<int64_t>(v.size(),
                                       [&](int i) {
                                         return std::ranges::lower_bound(sorted, values[i]) -
                                                sorted.begin();
                                       })))
        << n;
    EXPECT_TRUE(same(upper_bound(x, v, std::less<>{}).download(),
                     tabulate<int64_t>(v.size(),
                                       [&](int i) {
                                         return std::ranges::upper_bound(sorted, values[i]) -
                                                sorted.begin();
                                       })))
        << n;
  }
}

TEST_P(Conformance, ASearchTakesOtherTypesAndOrders) {
  const auto falling = dev.upload({3.5F, 2.0F, 0.0F, NAN});
  const auto whole = dev.upload({4, 2, 0, -1});
  const Buffer<int64_t, 2> places = upper_bound(falling, whole.reshape(2, 2), descending);
  EXPECT_EQ(places.download(), (std::vector<int64_t>{0, 2, 3, 3}));
  const auto maps = dev.upload({Affine{1, 9}, Affine{4, 0}, Affine{4, 5}});
  const auto out = dev.alloc<int>(6);
  lower_bound(
      maps, iota<uint32_t>(dev, 6), [](auto f, auto scale) { return f.scale < scale; }, out);
  EXPECT_EQ(out.download(), (std::vector{0, 0, 1, 1, 1, 3}));
  const auto unsorted = dev.upload(random_ints(999, 0, 50));
  EXPECT_TRUE(all_of(lower_bound(unsorted, unsorted), [](auto i) { return i >= 0 && i <= 999; }));
}

TEST_P(Conformance, OneValueIsSoughtOnTheHostOrInAKernel) {
  const auto rising = dev.upload({1, 3, 3, 3, 8}), falling = dev.upload({8, 3, 3, 3, 1});
  EXPECT_EQ(lower_bound(rising, 3), 1);
  EXPECT_EQ(upper_bound(rising, 2.5F), 1);
  EXPECT_EQ(upper_bound(falling, 3, descending), 4);
  const Kernel search{"search", [](View<const int> up, View<const int> down, View<int64_t, 2> out) {
                        const Var<int> value = cast<int>(item_id());
                        out(0, value) = lower_bound(up, value);
                        out(1, value) = upper_bound(transform(down, std::negate<>{}), -value,
                                                    [](auto a, auto b) { return a < b; });
                        out(2, value) = upper_bound(up.slice(0, 0), 5);
                      }};
  const auto out = dev.alloc<int64_t>(3, 10);
  dev.launch(search, Items{10}, rising, falling, out);
  EXPECT_EQ(out.download(), (std::vector<int64_t>{0, 0, 1, 1, 4, 4, 4, 4, 4, 5, 5, 5, 4, 4, 1,
                                                  1, 1, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}));
}

TEST_P(Conformance, TheFirstMatchIsFound) {
  for (const int64_t n : tiled_sizes(*this)) {
    const auto x = dev.upload(counting<int>(n));
    const auto place = dev.alloc<int64_t>(1);
    for (const int64_t first : {int64_t{0}, n / 3, n - 1, n}) {
      const auto is_match = [&](auto v) {
        return v == param(first) || (v > param(first) && v % 1000 == 7);
      };
      const int64_t expected = first < 0 ? 0 : first;
      EXPECT_EQ(find_if(x, is_match), expected) << n;
      find_if(x, is_match, place);
      EXPECT_EQ(place.read(0), expected) << n;
      EXPECT_EQ(any_of(x, is_match), expected < n) << n;
      EXPECT_EQ(all_of(x != first), expected == n) << n;
    }
  }
}

TEST_P(Conformance, ArraysAreComparedAndCheckedForOrder) {
  for (const int64_t n : tiled_sizes(*this)) {
    const auto x = dev.upload(counting<int>(n));
    EXPECT_TRUE(equal(x, iota(dev, n)));
    EXPECT_TRUE(is_sorted(x));
    EXPECT_EQ(is_sorted(x, descending), n < 2);
    EXPECT_FALSE(equal(x, iota<int>(dev, n + 1)));
    if (n < 2) continue;
    x.write(n - 1, -1);
    EXPECT_FALSE(equal(x, iota(dev, n)));
    EXPECT_FALSE(is_sorted(x));
  }
  const auto x = dev.upload({5, -1, 7, 6});
  const auto positive = filter(x, [](auto v) { return v > 0; });
  EXPECT_EQ(find_if(positive, [](auto v) { return v == 7; }), 1);
  EXPECT_FALSE(any_of(positive, [](auto v) { return v < 0; }));
  EXPECT_TRUE(equal(x, x, std::equal_to<>{}));
  EXPECT_FALSE(equal(x.reshape(2, 2), x.reshape(1, 4)));
}

}  // namespace
}  // namespace knap::test
