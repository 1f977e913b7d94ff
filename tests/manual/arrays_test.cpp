#include <knap/all.hpp>

#include "manual/manual.hpp"

namespace knap::test {
namespace {

TEST_F(Manual, Expressions) {
  const auto a = dev.upload({1.0F, 2.0F}), b = dev.upload({3.0F, 4.0F});
#include "listings/expression.cpp.inc"
  EXPECT_EQ(total, 13);

  const Span<float, 4> images = dev.upload(counting<float>(8)).reshape(2, 2, 1, 2);
#include "listings/axes.cpp.inc"
  EXPECT_EQ(images.download(), (std::vector{-2.5F, -1.5F, -2.5F, -1.5F, 1.5F, 2.5F, 1.5F, 2.5F}));
}

TEST_F(Manual, Algorithms) {
  const auto shop_of_sale = dev.upload({7, 3, 7, 9}), prices = dev.upload({1, 5, 2, 4}),
             quantities = dev.upload({1, 1, 3, 1});
#include "listings/algorithms.cpp.inc"
  EXPECT_EQ(best.download(), (std::vector{7, 5}));
  EXPECT_EQ(winners.download(), (std::vector{7, 3}));

  const auto entries = dev.upload({1.0F, 2.0F, 3.0F}), x = dev.upload({10.0F, 100.0F}),
             y = dev.alloc<float>(3);
  const auto columns = dev.upload({0, 1, 1}), offsets = dev.upload({0, 2, 2, 3});
#include "listings/sparse_product.cpp.inc"
  EXPECT_EQ(y.download(), (std::vector{210.0F, 0.0F, 300.0F}));

  const auto words = dev.upload({4, 8, 4, 4, 1});
#include "listings/containers.cpp.inc"
  EXPECT_EQ(repeated.download(), std::vector{4});
}

TEST_F(Manual, TheSpellingsOfThrustAndCub) {
  using Ints = std::vector<int>;
  const auto a = dev.upload({1, 3, 3, 2}), b = dev.upload({1, 3, 4, 2}), out = dev.zeros<int>(4);
  const Span<int> sorted = a.slice(0, 3);
  EXPECT_EQ(cast<int>(lower_bound(sorted, b) != upper_bound(sorted, b)).download(),
            (Ints{1, 1, 0, 0}));
  EXPECT_EQ(sum(a == 3), 2);
  EXPECT_EQ(find_if(a != b, std::identity{}), 2);
  EXPECT_FALSE(is_sorted(transform(a, [](auto v) { return v < 3; }), descending));
  EXPECT_TRUE(is_sorted(transform(sorted, [](auto v) { return v < 3; }), descending));
  EXPECT_EQ(1 + find_if(a.slice(1, 4) < a.slice(0, 3), std::identity{}), 3);
  EXPECT_EQ(count_if(unique(a), [](auto) { return true; }), 3);
  const auto by_key = [](auto x, auto y) { return get<0>(x) < get<0>(y); };
  EXPECT_EQ(
      get<1>(set_intersection(zip(sorted, b.slice(1, 4)), zip(b.slice(1, 3), a.slice(0, 2)), by_key)
                 .read(0)),
      4);
  adjacent_difference(reverse(a), out.reversed());
  EXPECT_EQ(out.download(), (Ints{-2, 0, 1, 2}));
  copy(zip(b, a), zip(a, b));
  EXPECT_EQ(concat(a, b).download(), (Ints{1, 3, 4, 2, 1, 3, 3, 2}));
}

// A call that waits throws during a recording.
TEST_F(Manual, WhatTakesAFilterWithNoWait) {
  const auto x = dev.upload({1, -1, 1, 2}), out = dev.zeros<int>(4), count = dev.zeros<int>(1);
  const auto answers = dev.zeros<bool>(2);
  const auto bins = dev.zeros<int>(2, 2);
  const auto positive = filter(x, [](auto v) { return v > 0; });
  const Recording all = dev.record([&] {
    any_of(positive, [](auto v) { return v < 0; }, answers.slice(0, 1));
    all_of(positive, [](auto v) { return v > 0; }, answers.slice(1, 2));
    histogram_even(positive, -2, 2, 2, bins.row(0));
    histogram_range(positive, iota<int>(dev, 3), bins.row(1));
    unique(positive, out, count);
    inclusive_scan(take(out, count), x);
  });
  all.replay();
  EXPECT_FALSE(answers.read(0));
  EXPECT_TRUE(answers.read(1));
  EXPECT_EQ(bins.download(), (std::vector{0, 3, 0, 3}));
  EXPECT_EQ(x.slice(0, 2).download(), (std::vector{1, 3}));
}

}  // namespace
}  // namespace knap::test
