// Branches, loops and jumps, on which neighbouring items disagree.
#include "support/conformance.hpp"

namespace knap::test {
namespace {

constexpr int count = 101;

/// Each item stores what `body` leaves in `result`, unless it returns first; that leaves -1.
template <class Body>
std::vector<int> for_items(Conformance& test, Body body) {
  const auto out = test.dev.upload(std::vector(count, -1));
  const Kernel kernel{"control", [=](View<int> view) {
                        Var<int> result;
                        body(cast<int>(item_id()), result);
                        view[item_id()] = result;
                      }};
  test.launch(kernel, Items{count}, out);
  return out.download();
}

TEST_P(Conformance, ElseIfChains) {
  const auto got = for_items(*this, [](Var<int> i, Var<int>& r) {
    if_(i % 15 == 0, [&] { r = 1; })
        .else_if_([&] { return i % 5 == 0; },
                  [&] { if_(i > 50, [&] { r = 2; }).else_([&] { r = 3; }); })
        .else_if_([&] { return ++r == 1 && i % 3 == 0; }, [&] { r += 10; })
        .else_([&] { r += i; });
  });
  EXPECT_EQ(got, tabulate<int>(count, [](int i) {
              return i % 15 == 0 ? 1 : i % 5 == 0 ? (i > 50 ? 2 : 3) : i % 3 == 0 ? 11 : i + 1;
            }));
}

TEST_P(Conformance, WhileLoops) {
  const auto got = for_items(*this, [](Var<int> n, Var<int>& steps) {
    while_([&] { return n > 1; },
           [&] {
             n = select(n % 2 == 0, n / 2, 3 * n + 1);
             ++steps;
           });
  });
  EXPECT_EQ(got, tabulate<int>(count, [](int n) {
              int steps = 0;
              for (; n > 1; ++steps) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
              return steps;
            }));
}

TEST_P(Conformance, BreakContinueAndReturnInNestedLoops) {
  const auto got = for_items(*this, [](Var<int> i, Var<int>& r) {
    for (auto a : range(6)) {
      if_((i + a) % 4 == 0, [&] { continue_(); });
      for (auto b : range(a, i % 9)) {
        if_(b == 5, [&] {
          r += 1000;
          if_(i % 7 == 0, [&] { return_(); });
          break_();
        });
        if_(b % 2 == 1, [&] { continue_(); }).else_([&] { r += b; });
        r += 10;
      }
      if_(r > 2000, [&] { break_(); });
      r += 1;
    }
  });
  EXPECT_EQ(got, tabulate<int>(count, [](int i) {
              int r = 0;
              for (int a = 0; a < 6; ++a) {
                if ((i + a) % 4 == 0) continue;
                for (int b = a; b < i % 9; ++b) {
                  if (b == 5) {
                    r += 1000;
                    if (i % 7 == 0) return -1;
                    break;
                  }
                  if (b % 2 == 0) r += b + 10;
                }
                if (r > 2000) break;
                r += 1;
              }
              return r;
            }));
}

TEST_P(Conformance, RangesWithAnyStep) {
  const auto got = for_items(*this, [](Var<int> i, Var<int>& r) {
    for (auto k : range(i, 50, i % 7 - 3)) r += k;
    for (auto k : range(i, 0, -1)) r += 100 / k;
    for (auto k : range(i, -3, -4)) r ^= k;
  });
  EXPECT_EQ(got, tabulate<int>(count, [](int i) {
              int r = 0;
              const int step = i % 7 - 3;
              for (int k = i; step > 0 ? k < 50 : step < 0 && k > 50; k += step) r += k;
              for (int k = i; k > 0; --k) r += 100 / k;
              for (int k = i; k > -3; k -= 4) r ^= k;
              return r;
            }));
}

TEST_P(Conformance, RangesEndAtTheEdgeOfTheirType) {
  const auto got = run_one<int>(6, [](View<int> out) {
    const auto count_rounds = [&](int i, auto rounds) {
      for ([[maybe_unused]] auto k : rounds) ++out[i];
    };
    count_rounds(0, range(INT32_MAX - 5, out[5] + INT32_MAX, 3));
    count_rounds(1, range(0U, UINT32_MAX, 1 << 30));
    count_rounds(2, range(uint8_t{250}, uint8_t{255}, 4));
    count_rounds(3, range(uint64_t{10}, uint64_t{0}, -3));
    count_rounds(4, range(UINT64_MAX - 5, UINT64_MAX, 2));
    count_rounds(5, range(3U, 0U, -1));
  });
  EXPECT_EQ(got, (std::vector{2, 4, 2, 4, 3, 3}));
}

TEST_P(Conformance, ALoopReadsItsBoundsOnceAndOwnsItsCounter) {
  const auto got = for_items(*this, [](Var<int> n, Var<int>& r) {
    for (auto k : range(n)) {
      n -= 1;
      k *= 2;
      r += k;
    }
  });
  EXPECT_EQ(got, tabulate<int>(count, [](int n) { return n * (n - 1); }));
}

TEST_P(Conformance, AndAndOrShortCircuit) {
  const Kernel kernel{"short_circuit", [](View<const int> a, View<int> calls, View<int> out) {
                        const Index j = item_id();
                        // Far out of range wherever it must not run.
                        const Index wild = select(j < a.size(), j, 1 << 29);
                        out[j] = (j < a.size() && a[wild] > 0) +
                                 2 * (j >= a.size() || a[wild] > 1) +
                                 4 * select(j < a.size(), [&] { return a[wild]; }, 0);
                        out[j] += false && atomic_add(calls[0], 1) > 0;
                        out[j] += (j == 2 && atomic_add(calls[1], 1) > 0) || (j > 9 && true);
                      }};
  const auto calls = dev.zeros<int>(2);
  const auto out = dev.alloc<int>(5);
  launch(kernel, Items{5}, dev.upload({0, 1, 2}), calls, out);
  EXPECT_EQ(out.download(), (std::vector{0, 5, 11, 2, 2}));
  EXPECT_EQ(calls.download(), (std::vector{0, 1}));
}

TEST_P(Conformance, ABranchThatNoItemTakesDoesNothing) {
  const Kernel kernel{"untaken", [](View<int> x, Var<int> far) {
                        if_(item_id() > 1000, [&] { x[far] = x[far + 1]; });
                        if_(item_id() < 1000, [&] { return_(); });
                        while_([] { return true; }, [&] { x[far] = 1; });
                      }};
  const auto x = dev.zeros<int>(1);
  launch(kernel, Items{40}, x, 1 << 29);
  EXPECT_EQ(x.read(0), 0);
}

TEST_P(Conformance, ParallelLoopsVisitEachElementOnce) {
  const Kernel stepped{"stepped", [](View<int> x) {
                         for (auto i : parallel(range(x.size() - 1, -1, -3))) x[i] += 10;
                       }};
  const Kernel rows{"rows", [](View<int, 2> m) {
                      for (auto& a : workgroup::parallel(m.row(group_id()))) a += 100;
                      barrier();
                      if_(subgroup::id() == 0, [&] {
                        for (auto i : subgroup::parallel(range(2, m.extent(1))))
                          m(group_id(), i) += 1000;
                      });
                    }};
  const Kernel once{"once", [](View<int> x) {
                      for (auto& a : parallel(x)) a += 1;
                    }};
  const auto x = dev.zeros<int>(3 * 333);
  launch(once, Items{3, 7}, x);
  launch(once, Groups{{2, 3}, {2, 32}}, x);
  launch(once, Groups{3, 40}, x);
  launch(stepped, Groups{2, 64}, x);
  launch(rows, Groups{3, 64}, x.reshape(3, 333));
  EXPECT_EQ(x.download(), tabulate<int>(999, [](int i) {
              return 103 + (i % 3 == 2 ? 10 : 0) + (i % 333 >= 2 ? 1000 : 0);
            }));
}

}  // namespace
}  // namespace knap::test
