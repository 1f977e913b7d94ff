// The group's array calls order themselves against each other, and against the user's own accesses.
#include "support/conformance.hpp"
#include "support/errors.hpp"

namespace knap::test {
namespace {

std::vector<int> backwards(int count) {
  return tabulate<int>(count, [&](int i) { return count - 1 - i; });
}

TEST_P(Conformance, AWriteFollowsAGroupsCopy) {
  const Kernel kernel{"overwrite", [](View<int> v, View<int> counts) {
                        workgroup::copy(workgroup::generate(100, [](Index) { return -1; }), v);
                        if_(local_id() == 0, [&] { v[99] = 7; });
                        atomic_add(counts[0], 1);
                        workgroup::reduce(local_id());
                        if_(local_id() == 0, [&] { counts[1] = atomic_exchange(counts[0], 0); });
                      }};
  const auto v = dev.alloc<int>(100);
  const auto counts = dev.zeros<int>(2);
  launch(kernel, Groups{1, 64}, v, counts);
  EXPECT_EQ(v.read(99), 7);
  EXPECT_EQ(counts.download(), (std::vector{0, 64}));
}

TEST_P(Conformance, AGroupCopiesOntoItsOwnSource) {
  const Kernel in_place{"in_place", [](View<int> v) { workgroup::copy(reverse(v), v); }};
  const auto v = dev.upload(counting<int>(1001));
  launch(in_place, Groups{1, 64}, v);
  EXPECT_EQ(v.download(), backwards(1001));
  launch(in_place, Groups{1, 64}, v.reversed());
  EXPECT_EQ(v.download(), counting<int>(1001));

  const Kernel in_shared{"in_shared", [](View<int> x) {
                           const Shared<int> tile(100);
                           workgroup::copy(block(x, 100, group_id()), tile);
                           workgroup::copy(reverse(tile), tile);
                           workgroup::copy(tile, block(x, 100, group_id()));
                         }};
  launch(in_shared, Groups{10, 48}, v);
  EXPECT_EQ(v.download(),
            tabulate<int>(1001, [](int i) { return i < 1000 ? i + 99 - 2 * (i % 100) : i; }));
}

TEST_P(Conformance, AGroupCopiesBetweenArgumentsThatOverlap) {
  const Kernel kernel{"there_and_back", [](View<const int> from, View<int> to, View<int> first) {
                        workgroup::copy(reverse(from), to);
                        if_(local_id() == 63, [&] { first[0] = from[0]; });
                      }};
  const auto v = dev.upload(counting<int>(300));
  const auto other = dev.alloc<int>(300);
  const auto first = dev.alloc<int>(1);
  launch(kernel, Groups{1, 64}, v, other, first);
  EXPECT_EQ(other.download(), backwards(300));
  launch(kernel, Groups{1, 64}, v, v, first);
  EXPECT_EQ(v.download(), backwards(300));
  EXPECT_EQ(first.read(0), 299);
}

TEST_P(Conformance, AScatterInAKernelHasHolesOfZero) {
  const Kernel kernel{"holes", [](View<int> v, View<int> zeros) {
                        const auto spread = scatter(v.slice(0, 2), v.slice(2, 4), 6);
                        const auto is_zero = transform(spread, [](auto x) { return x == 0; });
                        const Var<int> count = workgroup::reduce(is_zero);
                        if_(local_id() == 0, [&] { zeros[0] = count; });
                        workgroup::copy(spread, v);
                      }};
  const auto v = dev.upload({7, 8, 1, 3, 5, 6});
  const auto zeros = dev.alloc<int>(1);
  launch(kernel, Groups{1, 4}, v, zeros);
  EXPECT_EQ(zeros.read(0), 4);
  EXPECT_EQ(v.download(), (std::vector{7, 7, 1, 8, 5, 6}));
}

TEST_P(Conformance, AGroupRunsAnEffectOnce) {
  const Kernel kernel{"effects", [](View<int> runs, View<int> out) {
                        const auto counted =
                            workgroup::generate(50, [&](Index i) { return runs[i] += 1; });
                        workgroup::copy(filter(counted, [](auto v) { return v > 0; }), out);
                        workgroup::exclusive_scan(counted, 0);
                      }};
  const auto runs = dev.zeros<int>(50);
  const auto out = dev.alloc<int>(50);
  launch(kernel, Groups{1, 16}, runs, out);
  EXPECT_EQ(runs.download(), std::vector(50, 2));
  EXPECT_EQ(out.download(), std::vector(50, 1));
}

TEST_P(Conformance, ViewsOfDifferentSizesAreReported) {
  const Kernel kernel{"add", [](View<const int> a, View<const int> b, View<int> out) {
                        workgroup::copy(transform(a, b, std::plus<>{}), out);  // sizes
                      }};
  const auto eight = dev.zeros<int>(8);
  launch(kernel, Groups{1, 4}, eight, dev.zeros<int>(2), dev.alloc<int>(8));
  EXPECT_TRUE(mentions(error_of([&] { dev.synchronize(); }), {line_tagged("sizes"), "8 and 2"}));
  launch(kernel, Groups{1, 4}, eight, eight, dev.alloc<int>(8));
  dev.synchronize();
}

TEST_P(Conformance, FoldsInAKernelWidenAndStartOnce) {
  const Kernel kernel{"folds", [](View<const uint8_t> bytes, View<int64_t> out) {
                        const Var<uint8_t> mine = bytes[local_id()];
                        const int64_t large = int64_t{1} << 40;
                        const std::array<Index, 5> totals{
                            subgroup::reduce(mine) / subgroup::size(),
                            workgroup::reduce(mine, 7, std::plus<>{}),
                            workgroup::reduce(bytes, large, std::plus<>{}) - large,
                            workgroup::exclusive_scan(mine, large) - large,
                            sequential::reduce(bytes, 7, std::plus<>{})};
                        if_(local_id() == 63, [&] {
                          for (int i = 0; i < 5; ++i) out[i] = totals[i];
                        });
                      }};
  const auto out = dev.alloc<int64_t>(5);
  launch(kernel, Groups{1, 64}, dev.upload(std::vector<uint8_t>(64, 200)), out);
  EXPECT_EQ(out.download(), (std::vector<int64_t>{200, 12807, 12800, 12600, 12807}));
}

}  // namespace
}  // namespace knap::test
