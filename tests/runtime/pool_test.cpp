// How much memory a device holds on to.
#include <gtest/gtest.h>

#include <knap/knap.hpp>

#include "runtime/devices/device_state.hpp"
#include "support/test_devices.hpp"

namespace knap::test {
namespace {

TEST(Pool, KeepsLittleMoreThanWasUsedAtOnce) {
  const Device dev = open_test_device("check-for-the-pool");
  for (int64_t mebibytes = 20; mebibytes <= 140; mebibytes += 2) dev.alloc<char>(mebibytes << 20);
  EXPECT_LE(dev.knap_state().pool.spare_bytes(), 280 << 20);
  EXPECT_GE(dev.knap_state().pool.spare_bytes(), 140 << 20);
}

TEST(Pool, ARecordingReusesItsScratchMemory) {
  const Device dev = Device::open("cpu");
  const auto x = evaluate(reverse(iota<int>(dev, 1 << 16)));
  const int64_t before = dev.memory_used();
  Buffer<int> kept;
  const Recording sorts = dev.record([&] {
    for (int i = 0; i < 100; ++i) {
      sort(x);
      if (i == 0) kept = evaluate(reverse(x));
    }
  });
  EXPECT_LT(dev.memory_used() - before, 3 * x.size() * 4);
  sorts.replay();
  EXPECT_EQ(x.read(5), 5);
  EXPECT_EQ(kept.read(0), x.size() - 1);
}

}  // namespace
}  // namespace knap::test
