// Which barriers and subgroup operations are refused.
#include <knap/knap.hpp>

#include "support/errors.hpp"

namespace knap::test {
namespace {

template <class Body>
std::string verdict_on(Body body) {
  return error_of([&] { emit(Kernel{"k", body}, Target::parse("c"), Groups{2, 64}); });
}

TEST(Uniformity, ABarrierInABranch) {
  const std::string error = verdict_on([] {
    if_(local_id() < 32, [] {  // cause
      barrier();               // barrier
    });
  });
  EXPECT_TRUE(error.starts_with(line_tagged("barrier"))) << error;
  EXPECT_TRUE(mentions(error, {"branch at " + line_tagged("cause"), "assume_uniform"}));
}

TEST(Uniformity, ABarrierAfterAReturn) {
  const std::string error = verdict_on([](View<int> x) {
    if_(item_id() >= x.size(), [] { return_(); });  // cause
    barrier();                                      // barrier
  });
  EXPECT_TRUE(mentions(error, {line_tagged("barrier"), "early exit at " + line_tagged("cause")}));
}

TEST(Uniformity, ABarrierInALoopThatSomeLeave) {
  const std::string by_bounds = verdict_on([](View<int> x) {
    for ([[maybe_unused]] auto& each : parallel(x)) {  // cause
      barrier();
    }
  });
  EXPECT_TRUE(mentions(by_bounds, {"loop at " + line_tagged("cause")}));
  const std::string by_later_break = verdict_on([](View<int> x) {
    for (auto i : range(4)) {
      barrier();
      if_(x[item_id()] == i, [] { break_(); });  // cause
    }
  });
  EXPECT_TRUE(mentions(by_later_break, {line_tagged("cause")}));
}

TEST(Uniformity, DivergenceTravelsThroughVariablesAndMemory) {
  const auto guarded_by = [](auto value) {
    return verdict_on([=](View<int> x) { if_(value(x) > 0, [] { barrier(); }); });
  };
  const auto assigned_in_a_branch = [](View<int>) {
    Var<int> v;
    if_(local_id() == 0, [&] { v = 1; });
    return v;
  };
  const auto round_a_loop = [](View<int>) {
    Var<int> early;
    Var<int> late;
    for ([[maybe_unused]] auto i : range(2)) {
      early = late;
      late = local_id();
    }
    return early;
  };
  const auto through_local = [](View<int>) {
    const Local<int> mine(1);
    mine[0] = local_id();
    return Var<int>(mine[0]);
  };
  const auto refused = [](const std::string& error) {
    return mentions(error, {"can skip this barrier"});
  };
  EXPECT_TRUE(refused(guarded_by(assigned_in_a_branch)));
  EXPECT_TRUE(refused(guarded_by(round_a_loop)));
  EXPECT_TRUE(refused(guarded_by(through_local)));
  EXPECT_TRUE(refused(guarded_by([](View<int> x) { return atomic_add(x[0], 1); })));
  EXPECT_TRUE(refused(guarded_by([](View<int>) { return subgroup::id(); })));
  EXPECT_TRUE(refused(guarded_by([](View<int>) { return subgroup::reduce(local_id()); })));
  EXPECT_TRUE(refused(guarded_by([](View<int>) { return raw_pure<int>("1"); })));
}

TEST(Uniformity, ABarrierInAFunction) {
  const Function wait{"wait", [] {
                        barrier();  // barrier
                      }};
  const std::string error = verdict_on([=] {
    if_(local_id() == 0, [&] { wait(); });  // cause
  });
  EXPECT_TRUE(mentions(error, {line_tagged("barrier"), line_tagged("cause")}));
}

TEST(Uniformity, ASubgroupOperationThatSomeLanesSkip) {
  const std::string error = verdict_on([](View<int> x) {
    if_(subgroup::lane() < 3, [&] {         // cause
      x[0] = subgroup::reduce(local_id());  // reduce
    });
  });
  EXPECT_TRUE(mentions(error, {line_tagged("reduce"), line_tagged("cause"), "part of a subgroup"}));
}

TEST(Uniformity, WhatAllAgreeOnIsAccepted) {
  const std::string verdict = verdict_on([](View<int> x, Var<int> n) {
    Var<int> reused = local_id();
    x[item_id()] = reused;
    reused = n;
    for (auto i : range(x.size() + group_id() + x[n] + reused)) {
      barrier();
      if_(assume_uniform(x[item_id()]) == i, [] { break_(); });
      if_(local_id() == 0, [] { continue_(); });
      x[item_id()] = 0;
    }
    if_(subgroup::id() == 0 || subgroup::any(local_id() == n),
        [&] { x[0] = subgroup::shuffle(local_id(), 1); });
    barrier();
    if_(local_id() == 0, [] { return_(); });
  });
  EXPECT_EQ(verdict, "nothing was thrown");
}

}  // namespace
}  // namespace knap::test
