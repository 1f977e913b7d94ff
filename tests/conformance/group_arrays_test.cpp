// Pull and push arrays inside a kernel.
#include <algorithm>

#include "support/conformance.hpp"

namespace knap::test {
namespace {

constexpr auto compose = [](auto f, auto g) { return decltype(f){f.x * g.x, f.y * g.x + g.y}; };

std::vector<Vec2u> affine_maps(int count) {
  return tabulate<Vec2u>(count, [](uint32_t i) { return Vec2u{2 * i + 3, i * i + 1}; });
}

TEST_P(Conformance, GroupPrimitivesOnOneValueFromEachItem) {
  const Kernel kernel{
      "primitives", [](View<const Vec2u> maps, View<Vec2u, 2> out) {
        const auto me = local_id();
        const Var<Vec2u> mine = maps[me];
        out(0, me) = workgroup::reduce(mine, compose);
        out(1, me) = workgroup::inclusive_scan(mine, compose);
        out(2, me) = workgroup::exclusive_scan(mine, Vec2u{1, 0}, compose);
        out(3, me) = workgroup::broadcast(mine, 2);
        out(4, me) = workgroup::sort(mine, [](auto a, auto b) { return a.x % 5 < b.x % 5; });
        if_(workgroup::reduce(me == 1) == 1, [] { barrier(); });  // the result is uniform
      }};
  constexpr int size = 75;
  std::vector<Vec2u> maps = affine_maps(size);
  const auto out = dev.alloc<Vec2u>(5, size);
  launch(kernel, Groups{1, size}, dev.upload(maps), out);
  std::vector<Vec2u> scanned{{1, 0}};
  std::partial_sum(maps.begin(), maps.end(), std::back_inserter(scanned), compose);
  EXPECT_EQ(out.row(0).download(), std::vector(size, scanned.back()));
  EXPECT_EQ(out.row(1).download(), std::vector(scanned.begin() + 1, scanned.end()));
  EXPECT_EQ(out.row(2).download(), std::vector(scanned.begin(), scanned.end() - 1));
  EXPECT_EQ(out.row(3).download(), std::vector(size, maps[2]));
  std::ranges::stable_sort(maps, {}, [](Vec2u f) { return f.x % 5; });
  EXPECT_EQ(out.row(4).download(), maps);
}

TEST_P(Conformance, GroupPrimitivesOnAPullOfAnySize) {
  const Kernel kernel{
      "pulls",
      [](View<const Vec2u> maps, View<Vec2u> scanned, View<Vec2u> total, View<uint32_t> sorted) {
        const Pull<Vec2u> a = block(maps, 300, 0);
        workgroup::copy(workgroup::inclusive_scan(a, compose), scanned);
        const Var<Vec2u> all = workgroup::reduce(maps, Vec2u{1, 0}, compose);
        if_(local_id() == 5, [&] { total[0] = all; });
        workgroup::copy(workgroup::sort(transform(a, [](auto f) { return f.y % 97; }), descending),
                        sorted);
      }};
  for (const int size : {0, 7, 300}) {
    std::vector<Vec2u> maps = affine_maps(size);
    const auto scanned = dev.alloc<Vec2u>(size);
    const auto total = dev.alloc<Vec2u>(1);
    const auto sorted = dev.alloc<uint32_t>(size);
    launch(kernel, Groups{1, 32}, dev.upload(maps), scanned, total, sorted);
    std::vector<uint32_t> keys = tabulate<uint32_t>(size, [&](int i) { return maps[i].y % 97; });
    std::ranges::sort(keys, std::greater<>{});
    EXPECT_EQ(sorted.download(), keys);
    std::partial_sum(maps.begin(), maps.end(), maps.begin(), compose);
    EXPECT_EQ(scanned.download(), maps);
    EXPECT_EQ(total.read(0), size == 0 ? (Vec2u{1, 0}) : maps.back());
  }
}

TEST_P(Conformance, ExclusiveScansAndBroadcastsOfAPull) {
  const Kernel kernel{"before", [](View<const int> in, View<int, 2> out) {
                        const Pull<int> a = block(in, 4, 0, 0);
                        workgroup::copy(workgroup::exclusive_scan(a, 0), out.row(0));
                        out(1, local_id()) = workgroup::broadcast(a, 2);
                        out(2, local_id()) =
                            sequential::exclusive_scan(a, 1, std::multiplies<>{})[local_id()];
                      }};
  const auto out = dev.alloc<int>(3, 4);
  launch(kernel, Groups{1, 4}, dev.upload({2, 3, 5, 7}), out);
  EXPECT_EQ(out.download(), (std::vector{0, 2, 5, 10, 5, 5, 5, 5, 1, 2, 6, 30}));
}

TEST_P(Conformance, PushArraysInAKernel) {
  const Kernel kernel{
      "pushes", [](View<const int> in, View<int> out) {
        const Pull<int> a = block(in, 5, 0, -1);
        const auto [low, high] = halve(a);
        const auto [values, doubled] = unzip(zip(a, transform(a, [](auto v) { return 2 * v; })));
        const Push<int> odd = filter(values, [](auto v) { return v % 2 != 0; });
        const Push<int> turned =
            scatter(doubled, workgroup::generate(5, [](Index i) { return (i + 1) % 5; }));
        const Pull<int> all = workgroup::force(
            concat(interleave(high, low), odd, turned, gather(a, reverse(slice(a, 0, 3, 2)))));
        workgroup::copy(transform(all, std::negate<>{}), out);
      }};
  const auto out = dev.zeros<int>(16);
  launch(kernel, Groups{1, 4}, dev.upload({1, 2, 3, 4}), out);
  EXPECT_EQ(out.download(),
            (std::vector{-3, -1, -4, -2, 1, -1, -3, 1, 2, -2, -4, -6, -8, -4, -2, 0}));
}

TEST_P(Conformance, ForcedArraysInALoop) {
  const Kernel kernel{
      "rounds", [](View<int> x, Var<int> rounds) {
        const Shared<int> state(100);
        workgroup::copy(block(x, 100, 0), state);
        for ([[maybe_unused]] auto round : range(rounds)) {
          const Pull<float> halves =
              workgroup::force(transform(reverse(state), [](auto v) { return v * 0.5F; }));
          const Pull<int> again =
              workgroup::force(transform(reverse(halves), [](auto v) { return cast<int>(2 * v); }));
          workgroup::copy(workgroup::force(transform(reverse(again), [](auto v) { return v + 1; })),
                          state);
        }
        workgroup::copy(reverse(state), x);
      }};
  const auto x = dev.upload(counting<int>(100));
  launch(kernel, Groups{1, 48}, x, 3);
  EXPECT_EQ(x.download(), counting<int>(100, 3));
}

TEST_P(Conformance, ArraysThatOneItemOwns) {
  const Kernel kernel{
      "own", [](View<const uint8_t> in, View<int, 2> out) {
        const Pull<uint8_t> mine = sequential::force(reverse(block(in, 3, item_id())));
        out(item_id(), 0) = sequential::reduce(mine);
        out(item_id(), 1) = sequential::inclusive_scan(mine, std::multiplies<>{})[1];
      }};
  const auto out = dev.alloc<int>(2, 2);
  launch(kernel, Items{2}, dev.upload<uint8_t>({200, 100, 7, 4, 5}), out);
  EXPECT_EQ(out.download(), (std::vector{307, 700, 9, 20}));
}

TEST_P(Conformance, ASubgroupsOwnBarrierAndMatches) {
  const Kernel kernel{"alike", [](View<int, 2> out) {
                        const Shared<int> box(group_size());
                        const auto me = local_id();
                        box[me] = 3 * me;
                        subgroup::barrier();
                        out(0, me) = box[me - subgroup::lane()];
                        out(1, me) = popcount(subgroup::match(cast<uint32_t>(me), 1));
                      }};
  const int w = dev.target().subgroup_size;
  const auto out = dev.alloc<int>(2, 128);
  launch(kernel, Groups{1, 128}, out);
  EXPECT_EQ(out.row(0).download(), tabulate<int>(128, [&](int i) { return 3 * (i - i % w); }));
  EXPECT_EQ(out.row(1).download(), std::vector(128, std::max(w / 2, 1)));
}

TEST_P(Conformance, SizesAreKnownToTheGroup) {
  const Kernel sizes{"sizes", [](View<const int> in, View<int64_t, 3> out) {
                       const auto [low, high] = halve(block(in, 7, 0, 0));
                       const View<int64_t> mine = out.row(group_id(0)).row(group_id(1));
                       mine[0] = 10 * group_count(0) + group_count(1);
                       mine[1] = 10 * low.static_size() + high.static_size();
                     }};
  const auto out = dev.zeros<int64_t>(2, 3, 2);
  launch(sizes, Groups{{2, 3}, {1, 1}}, dev.zeros<int>(5), out);
  EXPECT_EQ(out.download(), tabulate<int64_t>(12, [](int i) { return i % 2 == 0 ? 23 : 34; }));
}

}  // namespace
}  // namespace knap::test
