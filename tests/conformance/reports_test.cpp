// `print`, `assert_` and checked kernels.
#include "support/conformance.hpp"

namespace knap::test {
namespace {

constexpr Options checked{.checked = true};

template <class Work>
std::string output_of(const Device& dev, Work work) {
  testing::internal::CaptureStdout();
  work();
  dev.synchronize();
  return testing::internal::GetCapturedStdout();
}

TEST_P(Conformance, PrintsEveryType) {
  if (!dev.target().has_double) GTEST_SKIP() << dev.name() << " does not have double";
  const Kernel show{"show", [](Var<double> d, Var<Vec2i> v, View<const int8_t> bytes) {
                      print("{} {} {:#x} {} {:.2f} {}", bytes[0], item_id() == 0, UINT64_MAX, d,
                            cast<float>(d), v);
                    }};
  const auto bytes = dev.upload<int8_t>({-3});
  EXPECT_EQ(output_of(dev, [&] { launch(show, Items{1}, 0.1, Vec2i{4, -5}, bytes); }),
            "-3 true 0xffffffffffffffff 0.1 0.10 (4, -5)\n");
}

TEST_P(Conformance, PrintedTextStaysText) {
  const Kernel show{"show", [] { print("100% \"quoted\" */ \\ %s {{}} é {}", item_id()); }};
  EXPECT_EQ(output_of(dev, [&] { launch(show, Items{1}); }), "100% \"quoted\" */ \\ %s {} é 0\n");
}

TEST_P(Conformance, PrintsInOrderOfLaunchAndItem) {
  const Kernel show{"show", [](Var<int> round) {
                      for (auto k : range(2)) {
                        if_(item_id() % 50 == 0, [&] { print("{}.{}.{}", round, item_id(), k); });
                      }
                    }};
  const auto twice = [&] {
    launch(show, Groups{2, 40}, 7);
    launch(show, Groups{1, 40}, 3);
  };
  EXPECT_EQ(output_of(dev, twice), "7.0.0\n7.0.1\n7.50.0\n7.50.1\n3.0.0\n3.0.1\n");
}

TEST_P(Conformance, PrintsPastTheLogAreCounted) {
  constexpr int items = 100'000;
  testing::internal::CaptureStderr();
  const std::string lines =
      output_of(dev, [&] { launch(Kernel{"flood", [] { print("{}", 1); }}, Items{items}); });
  const int64_t shown = std::ranges::count(lines, '\n');
  EXPECT_GT(shown, items / 2);
  EXPECT_TRUE(mentions(testing::internal::GetCapturedStderr(),
                       {"knap: " + std::to_string(items - shown) + " more lines", "4 MiB"}));
}

TEST_P(Conformance, AFailedAssertionSurfacesAtTheNextWaitAndSkipsNoBarrier) {
  const Kernel guarded{"guarded", [](View<int> out) {
                         const Shared<int> seen(64);
                         assert_(item_id() != 70, "not 70% \"sure\"");  // asserts
                         seen[local_id()] = local_id();
                         barrier();
                         out[item_id()] = seen[63 - local_id()];
                       }};
  const auto out = dev.alloc<int>(128);
  launch(guarded, Groups{2, 64}, out);
  EXPECT_EQ(error_of([&] { dev.synchronize(); }),
            line_tagged("asserts") +
                ": in kernel \"guarded\": item 6 of group 1 failed an assertion: not 70% \"sure\"");
  EXPECT_EQ(out.download(), tabulate<int>(128, [](int i) { return 63 - i % 64; }));
}

TEST_P(Conformance, FailedAssertionsAreCounted) {
  launch(Kernel{"odd", [] { assert_(item_id() % 2 == 0); }}, Items{100});
  EXPECT_TRUE(mentions(error_of([&] { dev.synchronize(); }), {"49 more since the last wait"}));
}

TEST_P(Conformance, ACheckedKernelReportsAndSkipsABadStore) {
  const Kernel shift{"shift",
                     [](View<int> x) {
                       x[item_id() + 1] = 5;  // stores
                     },
                     {.checked = true, .parameter_names = {"x"}}};
  const auto whole = dev.zeros<int>(12);
  launch(shift, Items{10}, whole.slice(0, 10));
  EXPECT_EQ(
      error_of([&] { dev.synchronize(); }),
      line_tagged("stores") +
          ": in kernel \"shift\": item 9 writes x[10], which is out of range for a size of 10");
  EXPECT_EQ(whole.read(10), 0);
}

TEST_P(Conformance, ACheckedKernelChecksEachDimension) {
  const Kernel read{"read",
                    [](View<const int, 2> m, View<int> out) {
                      out[0] = m(1, 4);  // reads
                    },
                    checked};
  launch(read, Items{1}, dev.zeros<int>(3, 4), dev.alloc<int>(1));
  EXPECT_TRUE(mentions(error_of([&] { dev.synchronize(); }),
                       {line_tagged("reads"), "reads arg0(1, 4)", "extents of 3 x 4"}));
}

TEST_P(Conformance, ACheckedKernelSurvivesWildAccessesToAnyMemory) {
  const Kernel wild{"wild",
                    [](Var<int64_t> far, View<int> x) {
                      const Shared<int> shared(4, "shared");
                      const Local<int> local(4);
                      shared[far] = 1;
                      local[-far] = x[far];
                      atomic_add(x[-far], 1);
                    },
                    checked};
  const auto x = dev.upload({8});
  launch(wild, Groups{1, 1}, int64_t{1} << 40, x);
  EXPECT_TRUE(mentions(error_of([&] { dev.synchronize(); }), {"writes shared[1099511627776]"}));
  EXPECT_EQ(x.read(0), 8);
}

TEST_P(Conformance, ACheckedKernelLooksInsideFunctions) {
  const Function last{"last", [](View<const int> v) -> Var<int> {
                        return v[v.size()];  // reads
                      }};
  launch(Kernel{"calls", [last](View<int> x) { x[0] = last(x.slice(0, 2)); }, checked}, Items{1},
         dev.zeros<int>(5));
  EXPECT_TRUE(mentions(error_of([&] { dev.synchronize(); }), {line_tagged("reads"), "[2]"}));
}

}  // namespace
}  // namespace knap::test
