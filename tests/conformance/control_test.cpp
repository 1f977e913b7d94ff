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

template <class T>
struct HugeRange {
  T begin;
  T end;
  int64_t step;
};

/// Each range's number of rounds and the wrapping sum of its counters, in a serial loop and in
/// both kinds of parallel one.
template <class T>
void expect_exact_ranges(Conformance& test, const std::vector<HugeRange<T>>& ranges) {
  const Kernel total{
      "total", [](Var<T> begin, Var<T> end, Var<int64_t> step, Var<T> near, View<uint32_t> out) {
        const auto tally = [&](int row, auto rounds) {
          for (auto k : rounds) {
            atomic_add(out[2 * row], 1U);
            atomic_add(out[2 * row + 1], cast<uint32_t>(k) + cast<uint32_t>(k >> 32));
          }
        };
        if_(item_id() == 0, [&] { tally(0, range(begin, end, step)); });
        tally(1, parallel(range(begin, end, step)));
        if_(group_id() == 0, [&] { tally(2, workgroup::parallel(range(begin, end, step))); });
        tally(3, parallel(range(near, near + 100)));
      }};
  const T near = std::numeric_limits<T>::max() - 100;
  const auto expected = [](HugeRange<T> each) {
    __extension__ using Wide = __int128;
    std::array<uint32_t, 2> sums{};
    for (Wide k = each.begin; each.step > 0 ? k < each.end : k > each.end; k += each.step) {
      ++sums[0];
      sums[1] += static_cast<uint32_t>(k) + static_cast<uint32_t>(k >> 32);
    }
    return sums;
  };
  for (const HugeRange<T>& each : ranges) {
    const auto out = test.dev.zeros<uint32_t>(8);
    test.launch(total, Groups{3, 64}, each.begin, each.end, each.step, near, out);
    const auto [rounds, sum] = expected(each);
    const auto [near_rounds, near_sum] = expected({near, static_cast<T>(near + 100), 1});
    EXPECT_EQ(out.download(),
              (std::vector{rounds, sum, rounds, sum, rounds, sum, near_rounds, near_sum}))
        << each.begin << " to " << each.end << " by " << each.step;
  }
}

TEST_P(Conformance, RangesOf64BitsNeverWrap) {
  constexpr int64_t huge = (int64_t{1} << 60) + 7;
  expect_exact_ranges<int64_t>(*this, {{INT64_MAX - 500, INT64_MAX, 7},
                                       {INT64_MIN, INT64_MAX, huge},
                                       {INT64_MAX, INT64_MIN, -huge},
                                       {0, INT64_MIN, INT64_MIN},
                                       {INT64_MIN + 500, INT64_MIN, -3},
                                       {5, 10, INT64_MAX},
                                       {INT64_MIN, 0, -1},
                                       {-300, 300, 2}});
  expect_exact_ranges<uint64_t>(*this, {{0, UINT64_MAX, huge}, {UINT64_MAX, 0, -huge}, {9, 3, 1}});
}

TEST_P(Conformance, ConstantRangesOf64BitsNeverWrap) {
  const auto got = run_one<int>(3, [](View<int> out) {
    for ([[maybe_unused]] auto k : range(INT64_MIN, INT64_MAX, int64_t{1} << 62)) ++out[0];
    for (auto k : range(uint64_t{0}, UINT64_MAX, int64_t{1} << 60)) out[1] += cast<int>(k >> 63);
    for ([[maybe_unused]] auto k : range(5, 10, INT64_MAX)) ++out[2];
  });
  EXPECT_EQ(got, (std::vector{4, 8, 1}));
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
