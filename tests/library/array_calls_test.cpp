// What array calls refuse, and what they compile and allocate.
#include <knap/knap.hpp>

#include "drivers/check/check_driver.hpp"
#include "library/sort/hybrid_plan.hpp"
#include "runtime/devices/device_state.hpp"
#include "support/errors.hpp"
#include "support/present.hpp"
#include "support/test_devices.hpp"

namespace knap::test {
namespace {

TEST(ArrayCalls, BadInputThrowsBeforeAnythingIsWritten) {
  const Device dev = Device::open("check");
  const auto x = dev.upload({1, 2, 3, 4});
  const auto small = dev.upload({7, 7});
  const auto elsewhere = Device::open("check:8").upload({1, 2, 3, 4});
  const auto positive = [](auto v) { return v > 0; };
  EXPECT_ERROR_HERE(transform(x, small, std::plus<>{}), "4 and 2 elements");
  EXPECT_ERROR_HERE(zip(x, elsewhere), "check:32", "check:8");
  const auto first = [](auto a, auto...) { return a; };
  EXPECT_ERROR_HERE(transform(x, x, x, x, small, first), "4 and 2 elements");
  EXPECT_ERROR_HERE(transform(x, x, x, x, x, x, x, small, first), "4 and 2 elements");
  EXPECT_ERROR_HERE(zip(x, x, x, x, x, x, x, small), "4 and 2 elements");
  EXPECT_ERROR_HERE(concat(x, elsewhere, x), "check:8");
  EXPECT_ERROR_HERE(concat(x, x, x, x, x, x, x, elsewhere), "check:8");
  EXPECT_ERROR_HERE(transform(x, [&](auto i) { return elsewhere[i]; }), "check:8");
  EXPECT_ERROR_HERE(copy(x, elsewhere), "check:8");
  EXPECT_ERROR_HERE(copy(x, small), "4 elements", "destination of 2");
  EXPECT_ERROR_HERE(copy(filter(x, positive), small), "4 elements", "destination of 2");
  EXPECT_ERROR_HERE(copy(x.reshape(2, 2), x.reshape(1, 4)), "2 x 2", "1 x 4");
  EXPECT_ERROR_HERE(copy(x, transform(x, std::negate<>{})), "a destination is");
  EXPECT_ERROR_HERE(copy(zip(x, x), x), "another type");
  EXPECT_ERROR_HERE(copy(zip(x, x), zip(x, x)), "overlap");
  EXPECT_ERROR_HERE(inclusive_scan(x, small), "destination of 2");
  EXPECT_ERROR_HERE(sum(x, small.slice(0, 0)), "destination of 0");
  EXPECT_ERROR_HERE(histogram(x, 3, small), "destination of 2");
  EXPECT_ERROR_HERE(histogram(x, -1), "-1 bins");
  EXPECT_ERROR_HERE(sort_by_key(small, x), "2 and 4");
  EXPECT_ERROR_HERE(interleave(small, x), "interleaved");
  EXPECT_ERROR_HERE(slice(iota(dev, 3), 1, 4), "out of range");
  EXPECT_ERROR_HERE(iota(dev, -1), "-1");
  EXPECT_ERROR_HERE(generate(dev, {2, 2}, [](Index i) { return i; }), "2 extents");
  EXPECT_EQ(small.download(), (std::vector{7, 7}));
  EXPECT_EQ(x.download(), (std::vector{1, 2, 3, 4}));
}

TEST(ArrayCalls, MisuseOfLambdasIsReportedAtItsLine) {
  const Device dev = Device::open("check");
  const auto x = dev.upload({1, 2, 3, 4});
  EXPECT_ERROR_HERE(transform(x, [](auto) { return item_id(); }), "no item_id");
  EXPECT_ERROR_HERE(transform(x, [&](auto v) { return v + sum(x); }), "make it on the host");
  EXPECT_ERROR_HERE(dev.launch(Kernel{"k", [&](View<int> v) { v[0] = x[0]; }}, Items{1}, x),
                    "captured Buffer", "View");
  EXPECT_ERROR_HERE(dev.launch(Kernel{"k", [](View<int> v) { v[0] = param(3); }}, Items{1}, x),
                    "param", "Var");
  EXPECT_ERROR_HERE(x[0], "read(i)");
  EXPECT_ERROR_HERE(sum(transform(x, [&](auto i) { return x[i]; })), "[4], which is out of range");
  EXPECT_ERROR_HERE(evaluate(gather(x, x)).download(), "gather has the index 4");
}

TEST(ArrayCalls, AChainPastTheLimitIsRefusedAndOneThatDoublesIsLinear) {
  Lazy<uint32_t> a = iota<uint32_t>(Device::open("check"), 3);
  for (int step = 0; step < 256; ++step) {
    if (step == 30) {
      EXPECT_EQ(sum(a), 3U << 30);
    }
    a = transform(a, a, std::plus<>{});
  }
  EXPECT_ERROR_HERE(transform(a, a, std::plus<>{}), "more than 256 steps");
}

TEST(ArrayCalls, ACapturedNumberThatKeepsChangingWarnsOnce) {
  const auto x = Device::open("check").upload({1, 2});
  testing::internal::CaptureStderr();
  for (int k = 0; k < 20; ++k)
    EXPECT_EQ(sum(transform(x, [&](auto v) { return v * param(k); })), 3 * k);
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  testing::internal::CaptureStderr();
  const auto scaled = [&](int k) { return transform(x, [=](auto v) { return v * k; }); };  // here
  for (int k = 0; k < 20; ++k) EXPECT_EQ(sum(scaled(k)), 3 * k);
  const std::string warnings = testing::internal::GetCapturedStderr();
  EXPECT_TRUE(mentions(warnings, {line_tagged("here") + ": warning", "param("}));
  EXPECT_EQ(std::ranges::count(warnings, '\n'), 1);
}

TEST(ArrayCalls, AFusedSumReadsEachElementOnce) {
  const Device dev = Device::open("check");
  const auto reads = dev.zeros<int>(1);
  const auto counted = generate(dev, 8192, [&](Index i) {
    atomic_add(reads[0], 1);
    return i;
  });
  EXPECT_EQ(
      sum(transform(filter(counted, [](auto i) { return i < 4; }), [](auto i) { return i * i; })),
      14);
  EXPECT_EQ(reads.read(0), 8192);
}

/// The most memory that `work` holds beyond what was there, as a share of `bytes`.
template <class Work>
double scratch_share(const Device& dev, int64_t bytes, Work work) {
  const int64_t before = dev.memory_used();
  dev.knap_state().pool.take_peak();
  work();
  EXPECT_EQ(dev.memory_used(), before);
  return static_cast<double>(dev.knap_state().pool.take_peak() - before) /
         static_cast<double>(bytes);
}

TEST(ArrayCalls, NeedLittleScratchMemory) {
  constexpr int size = 1 << 17;
  for (const char* name : {"check", "check-unfair-32", "check-as-cpu"}) {
    const Device dev = open_test_device(name);
    const auto x = evaluate(iota<uint32_t>(dev, size));
    const auto out = dev.alloc<uint32_t>(size);
    EXPECT_LT(scratch_share(dev, 4 * size, [&] { sum(x); }), 0.01) << name;
    EXPECT_LT(scratch_share(dev, 4 * size, [&] { inclusive_scan(x, out); }), 0.01) << name;
    EXPECT_LT(scratch_share(dev, 4 * size, [&] { copy(filter(x, std::logical_not<>{}), out); }),
              0.01)
        << name;
  }
}

TEST(ArrayCalls, ASortNeedsLittleMoreThanACopyOfItsInput) {
  using namespace library;
  for (const int64_t shared : {48 << 10, 227 << 10}) {
    auto driver = check::open_device("32");
    driver->target.max_shared_bytes = shared;
    edit_info(driver->target).has_miniature_policies = false;
    const Device dev(detail::DeviceState::make("full size", std::move(driver)));
    const auto keys = evaluate(iota<uint32_t>(dev, 1 << 17));
    const double share = scratch_share(dev, 4 * keys.size(), [&] { sort(keys); });
    EXPECT_TRUE(share >= 1 && share < 1.15) << share;

    // The hybrid sort's plan holds all of its memory.
    const HostArray many = detail::erased(dev.alloc<uint32_t>(24'000'000));
    const HybridPolicy policy =
        present(hybrid_policy(dev.target(), *many->layout, Scalar::u32, many->size()));
    const double for_hybrid = scratch_share(dev, 4 * many->size(), [&] {
      const ArrayCall call({many}, {});
      const HybridPlan plan(call, many, {Scalar::u32, false}, policy);
    });
    EXPECT_TRUE(for_hybrid >= 1 && for_hybrid < 1.15) << for_hybrid;
  }
}

TEST(ArrayCalls, StatusWordsAreClearedWhenTheirEpochsRunOut) {
  const Device dev = open_test_device("check");
  const auto scan_of = [&](int value) {
    return inclusive_scan(dev.upload(std::vector(40'000, value))).read(39'999);
  };
  EXPECT_EQ(scan_of(1), 40'000);
  auto& epochs = dev.knap_state().streams.main().epochs;
  epochs.latest = (1 << 30) - 2;
  EXPECT_EQ(scan_of(2), 80'000);
  EXPECT_EQ(scan_of(3), 120'000);
  EXPECT_EQ(epochs.latest, 1U);
}

}  // namespace
}  // namespace knap::test
