// Kernels with the races that people write, and their cures, on the check device.
#include <numeric>

#include "support/check_device.hpp"

namespace knap::test {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;
constexpr auto acquire = std::memory_order_acquire;
constexpr auto release = std::memory_order_release;

TEST_F(CheckDevice, ItemsAddToOneSum) {
  const auto body = [](View<int> sum) {
    sum[0] += 1;  // bug
  };
  EXPECT_BUG(report(body, Items{2}, ints(1)), "arg0[0], in a data race",
             "\n" + line_tagged("bug") + ": item 1 reads it");
}

TEST_F(CheckDevice, AStencilWorksInPlace) {
  const auto body = [](View<int> x) {
    const Var<int> next = x[item_id() + 1];  // other
    x[item_id()] = next;                     // bug
  };
  EXPECT_BUG(report(body, Items{3}, ints(4)), "item 1 writes arg0[1]",
             line_tagged("other") + ": item 0 reads it");
}

TEST_F(CheckDevice, TwoArgumentsAreOneBuffer) {
  const auto body = [](View<const int> in, View<int> out) {
    out[item_id()] = in.reversed()[item_id()];  // bug
  };
  const auto x = ints(4);
  EXPECT_BUG(report(body, Items{4}, x, x), "writes arg1[0]", "item 3 reads it through arg0");
}

TEST_F(CheckDevice, AScatterHasEqualIndicesFarApart) {
  const auto body = [](View<int> out) {
    out[item_id() % 5000] = 1;  // bug
  };
  EXPECT_BUG(report(body, Items{5001}, ints(5000)), "item 5000 writes arg0[0]", "item 0 writes it");
}

TEST_F(CheckDevice, NoBarrierBeforeReadingATile) {
  const auto body = [](View<int> out) {
    const Shared<int> tile(64, "tile");
    tile[local_id()] = 1;                    // other
    out[item_id()] = tile[63 - local_id()];  // bug
  };
  EXPECT_BUG(report(body, Groups{1, 64}, ints(64)), "item 0 of group 0 reads tile[63]",
             line_tagged("other") + ": item 63 of group 0 writes it", "barrier()");
}

TEST_F(CheckDevice, NoBarrierBeforeRefillingATile) {
  const auto body = [](View<int> out) {
    const Shared<int> tile(64, "tile");
    for (auto round : range(2)) {
      tile[local_id()] = round;  // bug
      barrier();
      out[item_id()] += tile[63 - local_id()];  // other
    }
  };
  EXPECT_BUG(report(body, Groups{1, 64}, ints(64)), "writes tile[0]", line_tagged("other"));
}

TEST_F(CheckDevice, TheLastStepsOfAReductionTrustLockstep) {
  const auto body = [] {
    const Shared<int> sums(32, "sums");
    sums[local_id()] = 1;
    barrier();
    for (int half = 16; half > 0; half /= 2) {
      if_(local_id() < half, [&] {
        sums[local_id()] += sums[local_id() + half];  // bug
      });
    }
  };
  EXPECT_BUG(report(body, Groups{1, 32}), "reads sums[8], in a data race");
}

TEST_F(CheckDevice, AScanStepReadsAndWritesBetweenTwoBarriers) {
  const auto body = [] {
    const Shared<int> sums(8, "sums");
    sums[local_id()] = 1;
    barrier();
    if_(local_id() >= 1, [&] {
      sums[local_id()] += sums[local_id() - 1];  // bug
    });
    barrier();
  };
  EXPECT_BUG(report(body, Groups{1, 8}), "item 1 of group 0 writes sums[1]", "item 2");
}

TEST_F(CheckDevice, ClearingRacesWithAtomics) {
  const auto body = [] {
    const Shared<int> count(1, "count");
    if_(local_id() == 0, [&] { count[0] = 0; });  // other
    atomic_add(count[0], 1);                      // bug
  };
  EXPECT_BUG(report(body, Groups{1, 64}), "atomically updates count[0]", line_tagged("other"));
}

TEST_F(CheckDevice, ABarrierDoesNotReachOtherGroups) {
  const auto body = [](View<int> partial, View<int> total) {
    partial[group_id()] = 1;  // other
    barrier();
    if_(group_id() == 1, [&] {
      total[0] = partial[0];  // bug
    });
  };
  EXPECT_BUG(report(body, Groups{2, 1}, ints(2), ints(1)), "item 0 of group 1 reads arg0[0]",
             line_tagged("other") + ": item 0 of group 0 writes it", "two launches");
}

TEST_F(CheckDevice, AnAtomicsScopeIsTooNarrow) {
  const auto body = [](View<int> count) {
    atomic_add(count[0], 1, relaxed, Scope::workgroup);  // bug
  };
  EXPECT_EQ(report(body, Groups{1, 64}, ints(1)), no_report);
  EXPECT_BUG(report(body, Groups{2, 64}, ints(1)), "Scope");
}

TEST_F(CheckDevice, AGridBarrierWaitsForGroupsThatHaveNotStarted) {
  const auto body = [](View<int> arrived) {
    atomic_add(arrived[0], 1);
    Var<int> tries;
    while_([&] { return atomic_load(arrived[0]) < group_count(); }, [&] { ++tries; });  // bug
  };
  EXPECT_BUG(report(body, Groups{2, 1}, ints(1)), "waits for ever");
}

TEST_F(CheckDevice, ItemsOfOneGroupSpinOnALock) {
  const auto body = [](View<int> lock) {
    while_([&] { return atomic_exchange(lock[0], 1, acquire) == 1; }, [] {});  // bug
    atomic_store(lock[0], 0, release);
  };
  EXPECT_BUG(report(body, Groups{1, 2}, ints(1)), "item 1 of group 0 waits for ever");
}

/// The last group to finish adds up what all have left.
auto last_group_sums(std::memory_order order, bool has_barrier) {
  return [=](View<int> partial, View<int> done, View<int> total) {
    partial[item_id()] = 1;  // other
    if (has_barrier) barrier();
    if_(local_id() == 0 && atomic_add(done[0], 1, order) == group_count() - 1, [&] {
      for (const auto& each : partial) {
        total[0] += each;  // bug
      }
    });
  };
}

TEST_F(CheckDevice, ALastGroupNeedsOrderedAtomicsAndABarrier) {
  const auto run = [&](std::memory_order order, bool has_barrier) {
    return report(last_group_sums(order, has_barrier), Groups{5, 8}, ints(40), ints(1), ints(1));
  };
  EXPECT_EQ(run(std::memory_order_acq_rel, true), no_report);
  EXPECT_BUG(run(relaxed, true), "reads arg0[0]", line_tagged("other"));
  EXPECT_BUG(run(release, true), "reads arg0[0]");
  EXPECT_BUG(run(std::memory_order_acq_rel, false), "reads arg0[1]");
}

/// Each group publishes its total, looks back to the nearest prefix, and publishes its own.
auto look_back(std::memory_order publish, std::memory_order observe) {
  return [=](View<const int> in, View<int> state, View<int> totals, View<int> prefixes) {
    const Index me = group_id();
    totals[me] = in[me];  // other
    atomic_store(state[me], 1, publish);
    Var<int> sum = in[me];
    for (auto before : range(me - 1, -1, -1)) {
      Var<int> seen;
      while_([&] { return (seen = atomic_load(state[before], observe)) == 0; }, [] {});
      // Passing some prefixes by makes the groups' knowledge a graph and not a chain.
      const Var<bool> stops = seen == 2 && before % 3 == 0;
      sum +=
          select(stops, [&] { return prefixes[before]; }, [&] { return totals[before]; });  // bug
      if_(stops, [] { break_(); });
    }
    prefixes[me] = sum;
    atomic_store(state[me], 2, publish);
  };
}

TEST_F(CheckDevice, ALookBackScanIsCleanOnlyWithAcquireAndRelease) {
  constexpr int groups = 20'000;
  const auto ones = dev.upload(std::vector(groups, 1));
  const auto sums = dev.alloc<int>(groups);
  const auto run = [&](std::memory_order publish, std::memory_order observe) {
    return report(look_back(publish, observe), Groups{groups, 1}, ones, ints(groups),
                  dev.alloc<int>(groups), sums);
  };
  EXPECT_EQ(run(release, acquire), no_report);
  EXPECT_EQ(sums.read(groups - 1), groups);
  EXPECT_BUG(run(relaxed, acquire), "in a data race");
  EXPECT_BUG(run(release, relaxed), "in a data race");
}

}  // namespace
}  // namespace knap::test
