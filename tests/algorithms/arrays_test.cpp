// Making whole arrays from others, and copying them.
#include "algorithms/algorithms.hpp"

namespace knap::test {
namespace {

using Ints = std::vector<int>;

TEST_P(Conformance, PullArraysFuse) {
  const auto x = dev.upload(counting<int>(10));
  const auto squares = transform(reverse(slice(iota<int>(dev, 30), 1, 21, 2)), x,
                                 [](auto a, auto b) { return a * a + b; });
  EXPECT_EQ(evaluate(squares).download(),
            tabulate<int>(10, [](int i) { return (19 - 2 * i) * (19 - 2 * i) + i; }));
  EXPECT_EQ(evaluate(gather(squares, dev.upload<uint8_t>({9, 0, 9}))).download(),
            (Ints{10, 361, 10}));
  const auto five = transform(x, x, x, x, x, [](auto... each) { return (each + ...); });
  EXPECT_EQ(evaluate(transform(five, x, std::minus<>{})).read(9), 36);
}

TEST_P(Conformance, ArraysOfRankTwoAndThree) {
  const auto m =
      evaluate(generate(dev, {3, 4}, [](Index r, Index c) { return cast<int>(10 * r + c); }));
  EXPECT_EQ(evaluate(transform(m.transposed(), std::negate<>{})).row(1).download(),
            (Ints{-1, -11, -21}));
  EXPECT_EQ(evaluate(transform(m, reverse(m), std::plus<>{})).col(3).download(), Ints(3, 26));
  const auto line = dev.zeros<int>(7);
  EXPECT_EQ(copy(m.tile({1, 1}, {2, 3}), line), 6);
  EXPECT_EQ(line.download(), (Ints{11, 12, 13, 21, 22, 23, 0}));
  fill(m.tile({0, 2}, {2, 2}), 0);
  EXPECT_EQ(sum(m), 108);
  const auto cube = generate(dev, {2, 3, 4}, [](Index i, Index j, Index k) { return i * j * k; });
  EXPECT_EQ(cube.extent(2), 4);
  EXPECT_EQ(reduce_rows(cube, 0, std::plus<>{}).download(),
            (std::vector<int64_t>{0, 0, 0, 0, 6, 12}));
}

TEST_P(Conformance, SeveralOutputsFromOnePass) {
  const auto x = dev.upload(counting<int>(5));
  const auto halves = dev.alloc<float>(5);
  const auto odd = dev.alloc<bool>(5);
  const auto both = transform(x, [](auto v) { return std::pair(v * 0.5F, v % 2 == 1); });
  copy(both, zip(halves, odd));
  EXPECT_EQ(halves.download(), (std::vector<float>{0, 0.5, 1, 1.5, 2}));
  EXPECT_EQ(odd.download(), (std::vector{false, true, false, true, false}));
  const auto kept = filter(zip(x, odd), [](auto pair) { return get<1>(pair); });
  const auto [numbers, flags] = unzip(kept);
  EXPECT_EQ(evaluate(numbers).download(), (Ints{1, 3}));
  EXPECT_EQ(sum(flags), 2);
}

TEST_P(Conformance, PushArrays) {
  const auto x = dev.upload({1, 2, 3});
  const auto y = dev.upload({10, 20});
  const auto odd = filter(x, [](auto v) { return v % 2 == 1; });
  EXPECT_EQ(evaluate(concat(y, odd, x)).download(), (Ints{10, 20, 1, 3, 1, 2, 3}));
  EXPECT_EQ(evaluate(concat(y, odd, y, x, odd)).download(),
            (Ints{10, 20, 1, 3, 10, 20, 1, 2, 3, 1, 3}));
  EXPECT_EQ(evaluate(get<3>(unzip(zip(x, x, x, reverse(x), x)))).download(), (Ints{3, 2, 1}));
  EXPECT_EQ(evaluate(transform(interleave(x, y), std::negate<>{})).download(),
            (Ints{-1, -10, -2, -20, -3}));
  EXPECT_EQ(evaluate(interleave(odd, y)).download(), (Ints{1, 10, 3, 20}));
  EXPECT_EQ(inclusive_scan(concat(odd, y)).download(), (Ints{1, 4, 14, 34}));
}

TEST_P(Conformance, OfValuesScatteredToOneIndexOneWins) {
  const auto spread = scatter(dev.upload({1, 2, 3, 4}), dev.upload({3, -1, 0, 9}), 5);
  EXPECT_EQ(evaluate(transform(spread, [](auto v) { return v + 10; })).download(),
            (Ints{13, 10, 10, 11, 10}));
  const std::vector<Affine> maps = random_maps(1000);
  const auto out = dev.upload(std::vector(4, Affine{7, 7}));
  copy(scatter(dev.upload(maps), generate(dev, 1000, [](Index i) { return i % 3; })), out);
  for (int i = 0; i < 3; ++i)
    EXPECT_EQ((std::ranges::find(maps, out.read(i)) - maps.begin()) % 1000 % 3, i);
  EXPECT_NE(std::ranges::find(maps, out.read(0)), maps.end());
  EXPECT_EQ(out.read(3), (Affine{7, 7}));
  const auto one = evaluate(scatter(iota<int>(dev, 1000), dev.zeros<int>(1000), 1));
  EXPECT_LT(static_cast<unsigned>(one.read(0)), 1000U);
}

TEST_P(Conformance, ALambdaUsesControlFlowBuffersAndParams) {
  const auto table = dev.upload({5, 7, 11, 13});
  const auto square = table.reshape(2, 2);
  const Function twice{"twice", [](Var<int> v) { return 2 * v; }};
  int k = 100;
  const auto scale = param(Vec2i{3, 0});
  const auto lazy = transform(iota<int>(dev, 6), [&, scale](Var<int> n) {
    if_(n > 4, [&] { return_(square(1, 0)); });
    Var<int> total = param(k);
    for (auto i : range(n)) total += table[i];
    return twice(total) * scale.x + k + table[0];
  });
  k = 0;
  EXPECT_EQ(evaluate(lazy).download(), (Ints{705, 735, 777, 843, 921, 11}));
}

TEST_P(Conformance, NothingIsComputedOfWhatAFilterDrops) {
  const auto table = dev.upload({5, 7});
  const auto near =
      filter(dev.upload({1, 1 << 30, 0, -(1 << 30)}), [](auto i) { return i >= 0 && i < 2; });
  EXPECT_EQ(sum(transform(near, [&](auto i) { return table[i]; })), 12);
  EXPECT_EQ(evaluate(gather(table, near)).download(), (Ints{7, 5}));
}

TEST_P(Conformance, FilterKeepsOrder) {
  for (const int64_t size : telling_sizes(*this)) {
    const std::vector<uint32_t> host = random_bits<uint32_t>(size);
    const auto x = dev.upload(host);
    const auto out = dev.alloc<uint32_t>(size);
    for (const uint32_t limit : {1U << 31, 1U << 22, UINT32_MAX}) {
      std::vector<uint32_t> wanted;
      std::ranges::copy_if(host, std::back_inserter(wanted),
                           [&](uint32_t v) { return v <= limit; });
      const int64_t count = copy(filter(x, [&](auto v) { return v <= param(limit); }), out);
      ASSERT_TRUE(same(out.slice(0, count).download(), wanted));
    }
  }
}

TEST_P(Conformance, FilterTakesStructsBytesAndStridedSpans) {
  std::vector<Affine> maps = random_maps(20'001);
  const auto some =
      evaluate(filter(dev.upload(maps).reversed(), [](auto f) { return f.shift % 3 == 0; }));
  std::erase_if(maps, [](Affine f) { return f.shift % 3 != 0; });
  EXPECT_TRUE(same(some.reversed().download(), maps));
  std::vector<uint8_t> bytes = random_bits<uint8_t>(20'001);
  const auto count = dev.alloc<int>(1);
  const auto out = dev.alloc<uint8_t>(10'500);
  copy(filter(dev.upload(bytes), [](auto b) { return b < 128; }), out, count);
  std::erase_if(bytes, [](uint8_t b) { return b >= 128; });
  EXPECT_TRUE(same(out.slice(0, count.read(0)).download(), bytes));
}

TEST_P(Conformance, ACallThatOverwritesItsSourceReadsItFirst) {
  constexpr int size = 20'001;
  const auto x = dev.upload(counting<int>(size));
  copy(reverse(x), x);
  copy(x.slice(0, size - 1), x.slice(1, size));
  copy(transform(x, [&](auto v) { return v - x[0]; }), x);
  copy(transform(x, std::negate<>{}), x);
  EXPECT_TRUE(same(x.download(), tabulate<int>(size, [](int i) { return std::max(i - 1, 0); })));
  copy(scatter(x, reverse(x)), x);
  EXPECT_EQ(x.read(1), size - 4);
  fill(x, 1);
  inclusive_scan(x, x);
  EXPECT_EQ(copy(filter(x, [](auto v) { return v % 2 == 0; }), x), size / 2);
  maximum(x, x);
  EXPECT_EQ(x.slice(0, 3).download(), (Ints{size, 4, 6}));
}

TEST_P(Conformance, EveryArrayCallWithNothingToDo) {
  const auto none = dev.alloc<int>(0);
  const auto yes = [](auto) { return true; };
  EXPECT_EQ(sum(dev.alloc<int>(0, 7)), 0);
  EXPECT_EQ(minimum(none), INT32_MAX);
  EXPECT_EQ(count_if(none, yes), 0);
  EXPECT_EQ(copy(filter(none, yes), none), 0);
  EXPECT_EQ(evaluate(concat(none, gather(none, none))).size(), 0);
  EXPECT_EQ(exclusive_scan(none, 0).size(), 0);
  EXPECT_EQ(histogram(none, 2).download(), (std::vector<int64_t>{0, 0}));
  EXPECT_EQ(histogram(dev.upload({1}), 0).size(), 0);
  EXPECT_EQ(reduce_rows(dev.alloc<int>(2, 0), 1, std::multiplies<>{}).download(), (Ints{1, 1}));
  EXPECT_EQ(reduce_rows(dev.alloc<int>(0, 7), 0, std::plus<>{}).size(), 0);
  EXPECT_EQ(reduce_by_key(none, none).first.size(), 0);
  sort_by_key(none, none);
  fill(none, 3);
  EXPECT_ERROR_HERE(argmax(none), "at least one element");
}

TEST_P(Conformance, FilterByFlags) {
  const auto x = dev.upload(counting<int>(6));
  const auto flags = dev.upload({true, false, false, true, true, false});
  EXPECT_EQ(filter(x, flags).download(), (std::vector{0, 3, 4}));
  EXPECT_EQ(filter(x.reshape(2, 3).transposed(), x.reshape(3, 2)).download(),
            (std::vector{3, 1, 4, 2, 5}));
  EXPECT_ERROR_HERE(filter(x.reshape(2, 3), flags.reshape(3, 2)), "2 x 3 and 3 x 2");
  const Kernel in_kernel{"flags", [](View<const int> in, View<const bool> keep, View<int> out) {
                           out[item_id()] =
                               workgroup::reduce(filter(block(in, 6, 0), block(keep, 6, 0)));
                         }};
  const auto total = dev.alloc<int>(2);
  launch(in_kernel, Groups{1, 2}, x, flags, total);
  EXPECT_EQ(total.read(0), 7);
}

TEST_P(Conformance, FunctionObjectsOfOneType) {
  const auto x = dev.upload({200, 100, 3});
  EXPECT_EQ(reduce(x, 0, std::plus<int>{}), 303);
  EXPECT_EQ(transform(x, x, std::multiplies<uint8_t>{}).download(),
            (std::vector<uint8_t>{64, 16, 9}));
  EXPECT_EQ(transform(x, reverse(x), std::greater<float>{}).download(),
            (std::vector{true, false, false}));
}

TEST_P(Conformance, ExtremesOfVectorsAndOrderOfEnums) {
  const auto points = dev.upload({Vec2f{1, -5}, Vec2f{NAN, 2}, Vec2f{-3, 0}});
  EXPECT_EQ(minimum(points), (Vec2f{-3, -5}));
  EXPECT_EQ(maximum(points), (Vec2f{1, 2}));
  EXPECT_EQ(minimum(points.slice(0, 0)), (Vec2f{INFINITY, INFINITY}));
  const auto modes = dev.upload({Math::reproducible, Math::precise, Math::fast});
  sort(modes);
  EXPECT_EQ(modes.download(), (std::vector{Math::precise, Math::fast, Math::reproducible}));
}

}  // namespace
}  // namespace knap::test
