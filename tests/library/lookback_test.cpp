// The look-back where groups are starved and run out of order.
#include <gtest/gtest.h>

#include <knap/all.hpp>
#include <numeric>

#include "support/errors.hpp"
#include "support/test_devices.hpp"

namespace knap::test {
namespace {

TEST(Lookback, AnUnfairDeviceStarvesAGroupThatIsWaitedFor) {
  const Kernel chain{
      "chain", [](View<int> ticket, View<int> is_done) {
        const Var<int> own = atomic_add(ticket[0], 1);
        if_(own > 0, [&] { while_([&] { return atomic_load(is_done[own - 1]) == 0; }, [] {}); });
        atomic_store(is_done[own], 1);
      }};
  const auto run_on = [&](const Device& dev) {
    dev.launch(chain, Groups{100, 1}, dev.zeros<int>(1), dev.zeros<int>(100));
    dev.synchronize();
  };
  run_on(Device::open("check"));
  EXPECT_TRUE(
      mentions(error_of([&] { run_on(open_test_device("check-unfair")); }), {"waits for ever"}));
}

// The starved groups differ with the size.
TEST(Lookback, ScansInPlaceHaveTheSameBitsUnderAnySchedule) {
  const auto scanned = [](const char* device, int64_t size, auto zero) {
    using T = decltype(zero);
    const auto x = evaluate(generate(open_test_device(device), size, [](const Index& i) {
      return cast<T>(i * 7919 % 1000) / T{7};
    }));
    inclusive_scan(x, x);
    return x.download();
  };
  for (const int64_t size : {400'003, 1'500'007}) {
    const auto floats = scanned("check-fair", size, 0.f);
    const auto integers = scanned("check-fair", size, int64_t{});
    for (const char* device : {"check-unfair", "check-unfair-32"}) {
      EXPECT_TRUE(scanned(device, size, 0.f) == floats) << device << " " << size;
      EXPECT_TRUE(scanned(device, size, int64_t{}) == integers) << device << " " << size;
    }
  }
}

}  // namespace
}  // namespace knap::test
