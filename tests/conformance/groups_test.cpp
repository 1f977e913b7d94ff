// Shared memory, barriers and subgroups.
#include "support/conformance.hpp"

namespace knap::test {
namespace {

TEST_P(Conformance, BarriersInLoopsAndBranchesWithLocalsAlive) {
  const Kernel kernel{"rotate", [](View<int> x, Var<int> rounds) {
                        const Shared<int> ring(group_size());
                        const Local<int> history(2);
                        const auto me = local_id();
                        Var<int> value = x[item_id()];
                        const Var<float> kept = value * 0.5F;
                        history[me % 2] = me;
                        Var<int> round;
                        while_([&] { return round < rounds + group_id(); },
                               [&] {
                                 ring[me] = value;
                                 barrier();
                                 value = ring[(me + 1) % group_size()];
                                 if_(++round % 2 == 0, [&] {
                                   barrier();
                                   continue_();
                                 });
                                 barrier();
                                 if_(me % 3 == 0, [&] { continue_(); });
                                 history[me % 2] += 1000;
                               });
                        if_(me == 7, [&] { return_(); });
                        x[item_id()] = value + cast<int>(kept * 2) + history[me % 2];
                      }};
  for (const int size : {64, 40}) {
    const auto x = dev.upload(counting<int>(3 * size));
    launch(kernel, Groups{3, size}, x, 4);
    EXPECT_EQ(x.download(), tabulate<int>(3 * size, [&](int i) {
                const int me = i % size;
                const int rounds = 4 + i / size;
                return me == 7 ? i
                               : i - me + (me + rounds) % size + i + me +
                                     (me % 3 == 0 ? 0 : (rounds + 1) / 2 * 1000);
              }));
  }
}

TEST_P(Conformance, AWholeGroupMayLeaveBeforeABarrier) {
  const Kernel kernel{"leave", [](View<int, 2> x) {
                        const Shared<int> chosen(1);
                        const auto row = x.row(group_id());
                        for (auto k : range(5)) {
                          if_(local_id() == 0, [&] { chosen[0] = cast<int>(group_id()) - k; });
                          barrier();
                          if_(chosen[0] == 0, [&] { return_(); });
                          // Every lane holds the same value, which the analysis cannot see.
                          if_(assume_uniform(row[local_id()]) == 3, [&] { break_(); });
                          row[local_id()] += 1;
                          barrier();
                        }
                        if_(subgroup::id() >= 0, [&] { row[local_id()] += 10; });
                      }};
  const auto x = dev.zeros<int>(6, 70);
  launch(kernel, Groups{6, 70}, x);
  EXPECT_EQ(x.download(), tabulate<int>(420, [](int i) { return i / 70 <= 3 ? i / 70 : 13; }));
}

TEST_P(Conformance, ABarrierOrdersGlobalMemory) {
  const Kernel kernel{"mirror", [](View<int> x, View<int> out) {
                        const Var<int> before = x[127 - local_id()];
                        barrier();
                        x[local_id()] = 2 * local_id();
                        barrier();
                        out[local_id()] = before + x[127 - local_id()];
                      }};
  const auto out = dev.alloc<int>(128);
  launch(kernel, Groups{1, 128}, dev.upload(counting<int>(128)), out);
  EXPECT_EQ(out.download(), tabulate<int>(128, [](int i) { return 3 * (127 - i); }));
}

TEST_P(Conformance, TiledTranspose) {
  const Kernel kernel{"transpose", [](View<const float, 2> in, View<float, 2> out) {
                        const Shared<float, 2> tile(16, 17);
                        const auto y = local_id(0);
                        const auto x = local_id(1);
                        if_(item_id(0) < in.extent(0) && item_id(1) < in.extent(1),
                            [&] { tile(y, x) = in(item_id(0), item_id(1)); });
                        barrier();
                        const Index row = group_id(1) * 16;
                        const Index col = group_id(0) * 16;
                        if_(row + y < out.extent(0) && col + x < out.extent(1),
                            [&] { out.tile({row, col}, {16, 16})(y, x) = tile(x, y); });
                      }};
  const auto in = dev.upload(counting<float>(37 * 50));
  const auto out = dev.alloc<float>(50, 37);
  launch(kernel, Groups{{3, 4}, {16, 16}}, in.reshape(37, 50), out);
  EXPECT_EQ(out.download(), tabulate<float>(37 * 50, [](int i) { return i % 37 * 50 + i / 37; }));
}

TEST_P(Conformance, SharedMemoryAbove48KilobytesOrNearlyAll) {
  const int size = std::min<int64_t>(7500, dev.target().max_shared_bytes / 8 - 8);
  const Kernel kernel{"big", [size](View<int64_t> out) {
                        const Shared<uint8_t> first(3);
                        const Shared<int64_t> big(size);
                        if_(local_id() < 3, [&] { first[local_id()] = 5; });
                        for (auto i : workgroup::parallel(range(size))) big[i] = i;
                        barrier();
                        out[local_id()] = big[size - 1 - local_id()] + first[2];
                      }};
  const auto out = dev.alloc<int64_t>(64);
  launch(kernel, Groups{1, 64}, out);
  EXPECT_EQ(out.download(), tabulate<int64_t>(64, [&](int i) { return size + 4 - i; }));
  const KernelInfo info = dev.compile(kernel, Groups{1, 64});
  EXPECT_EQ(info.shared_bytes, 8 * size + 16);
  EXPECT_EQ(info.preferred_group_size % dev.target().subgroup_size, 0);
  EXPECT_GE(info.max_group_size, 64);
}

TEST_P(Conformance, ABoundOnRegistersChangesNoResult) {
  const auto body = [](View<int> x) {
    std::vector<Var<int>> kept;
    kept.reserve(40);
    for (int k = 0; k < 40; ++k) kept.push_back(x[k]);
    barrier();
    for (int k = 0; k < 40; ++k) x[40 + local_id()] += kept[k] * x[k];
  };
  const Kernel bounded{"bounded", body, {.max_registers = 24}};
  const auto x = dev.upload(std::vector(72, 2));
  launch(bounded, Groups{1, 32}, x);
  EXPECT_EQ(x.slice(40, 72).download(), std::vector(32, 162));
  if (dev.target().dialect != Dialect::cuda) return;
  const int registers = dev.compile(bounded, Groups{1, 32}).registers;
  EXPECT_TRUE(registers > 0 && registers <= 24) << registers;
}

TEST_P(Conformance, AtomicsOfAGroupAndOfASubgroup) {
  const Kernel kernel{"narrow", [](View<int> ours, View<int> theirs) {
                        atomic_add(ours[group_id()], 1, std::memory_order_relaxed,
                                   Scope::workgroup);
                        atomic_add(theirs[item_id() / subgroup::size()], 1,
                                   std::memory_order_acq_rel, Scope::subgroup);
                      }};
  const int lanes = dev.target().subgroup_size;
  const auto ours = dev.zeros<int>(2), theirs = dev.zeros<int>(128 / lanes);
  launch(kernel, Groups{2, 64}, ours, theirs);
  EXPECT_EQ(ours.download(), std::vector(2, 64));
  EXPECT_EQ(theirs.download(), std::vector(128 / lanes, lanes));
}

TEST_P(Conformance, AGroupSumAtAnySubgroupWidth) {
  const Kernel kernel{"ones", [](View<int> out) {
                        const Var<int> sum = subgroup::reduce(Var<int>(1), std::plus<>{});
                        if_(subgroup::lane() == 0, [&] { atomic_add(out[group_id()], sum); });
                      }};
  for (const int size : {256, 40, 3}) {
    const auto out = dev.zeros<int>(2);
    launch(kernel, Groups{2, size}, out);
    EXPECT_EQ(out.download(), std::vector(2, size));
  }
}

TEST_P(Conformance, ShufflesAndVotes) {
  const Kernel kernel{"lanes", [](View<int64_t, 2> out) {
                        using namespace subgroup;
                        const auto me = local_id();
                        const Var<Vec<int64_t, 2>> wide{me, -me};
                        const std::vector<Index> results{id() * size() + lane(),
                                                         shuffle(me, 1),
                                                         shuffle(me * me, lane() / 2),
                                                         shuffle_up(cast<int8_t>(-me), 1),
                                                         shuffle_down(wide, 3).y,
                                                         shuffle_xor(me % 3 == 0, 1),
                                                         ballot(me % 5 == 0),
                                                         any(me == 37),
                                                         all(me != 37)};
                        for (size_t k = 0; k < results.size(); ++k) out(k, me) = results[k];
                      }};
  constexpr int size = 42;
  const int w = dev.target().subgroup_size;
  const auto out = dev.alloc<int64_t>(9, size);
  launch(kernel, Groups{1, size}, out);
  const std::vector<int64_t> got = out.download();
  for (int me = 0; me < size; ++me) {
    const int first = me / w * w;
    const int end = std::min(first + w, size);
    uint64_t fifths = 0;
    for (int i = first; i < end; ++i) fifths |= uint64_t{i % 5 == 0} << (i - first);
    const int half = first + (me - first) / 2;
    const bool has_37 = first <= 37 && 37 < end;
    const std::vector<int64_t> wanted{me,
                                      first + 1 % w,
                                      int64_t{half} * half,
                                      me > first ? 1 - me : -me,
                                      me + 3 % w < end ? -me - 3 % w : -me,
                                      (me ^ (1 % w)) % 3 == 0,
                                      static_cast<int64_t>(fifths),
                                      has_37,
                                      !has_37};
    for (size_t k = 0; k < wanted.size(); ++k)
      ASSERT_EQ(got[k * size + me], wanted[k]) << "result " << k << " of item " << me;
  }
}

TEST_P(Conformance, SubgroupOperatorsNeedNotCommute) {
  const auto then = [](auto f, auto g) { return decltype(f){f.x * g.x, f.y * g.x + g.y}; };
  const Kernel kernel{"affine", [=](View<Vec2u> maps, View<Vec2u> totals) {
                        const Var<Vec2u> mine = maps[local_id()];
                        if_(subgroup::id() != 1, [&] {
                          totals[local_id()] = subgroup::reduce(mine, then);
                          maps[local_id()] = subgroup::inclusive_scan(mine, then);
                        });
                      }};
  const int w = dev.target().subgroup_size;
  auto scanned = tabulate<Vec2u>(75, [](uint32_t i) { return Vec2u{2 * i + 3, i * i + 1}; });
  const auto maps = dev.upload(scanned);
  const auto totals = dev.zeros<Vec2u>(75);
  launch(kernel, Groups{1, 75}, maps, totals);
  for (int i = 0; i < 75; ++i) {
    if (i % w != 0 && i / w != 1) scanned[i] = then(scanned[i - 1], scanned[i]);
  }
  EXPECT_EQ(maps.download(), scanned);
  EXPECT_EQ(totals.download(), tabulate<Vec2u>(75, [&](int i) {
              return i / w == 1 ? Vec2u{} : scanned[std::min(i / w * w + w, 75) - 1];
            }));
}

}  // namespace
}  // namespace knap::test
