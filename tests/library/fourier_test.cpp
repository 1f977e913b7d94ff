#include <knap/all.hpp>

#include "drivers/check/check_driver.hpp"
#include "runtime/devices/device_state.hpp"
#include "support/errors.hpp"

namespace knap::test {
namespace {

// clang-format off
TEST(FourierErrors, NameTheSizesAtTheUsersLine) {
  const Device dev = Device::open("check");
  const auto a = dev.zeros<float>(3, 10), b = dev.zeros<float>(2, 11);
  EXPECT_ERROR_HERE(fft(a, Axes{2}), "axis 2 is out of range", "3 x 10");
  EXPECT_ERROR_HERE(real_fft(a, Axes{1, -1}), "axis -1 is repeated");
  EXPECT_ERROR_HERE(inverse_real_fft(a, 10), "10 real points have a spectrum of 6", "3 x 10 has 10 along axis 1");
  EXPECT_ERROR_HERE(inverse_real_fft(a, -18), "cannot have -18 points");
  EXPECT_ERROR_HERE(fft(broadcast(a.row(0).slice(0, 1), {int64_t{1} << 40})), "past the limit of 2^31");
  EXPECT_ERROR_HERE(convolve(a, b), "3 x 10 and 2 x 11", "must be equal or include a 1");
  EXPECT_ERROR_HERE(correlate(a, b.row(0), Convolution::circular), "nor longer than the first");
  EXPECT_ERROR_HERE(copy(real_fft(a), dev.alloc<std::complex<float>>(3, 5)), "3 x 6", "3 x 5");

  const auto run = [&](const auto& shape, auto body) { dev.launch(Kernel{"k", [&](View<float> v) { body(v); }}, shape, a.row(0)); };
  EXPECT_ERROR_HERE(run(Groups{1, 32}, [](auto v) { workgroup::fft(v); }), "needs a constant size");
  EXPECT_ERROR_HERE(run(Groups{1, 4}, [](auto v) { workgroup::fft(block(v, 512, 0, 0.0F)); }), "at most 256 points", "has 512");
  EXPECT_ERROR_HERE(run(Items{1}, [](auto v) { workgroup::fft(block(v, 8, 0, 0.0F)); }), "Groups");
}
// clang-format on

TEST(FourierTables, TakeAtMostASixteenthOfTheMemory) {
  constexpr int64_t memory = 256 << 10;
  auto driver = check::open_device("8");
  driver->memory_bytes = memory;
  const Device dev(detail::DeviceState::make("small", std::move(driver)));
  for (int n = 200; n < 240; ++n)
    EXPECT_NEAR(real(fft(dev.upload(std::vector(n, 1.0F)))).download()[0], n, 1e-3);
  dev.synchronize();
  // The pool rounds each table up.
  EXPECT_GT(dev.knap_state().pool.used_bytes(), 0);
  EXPECT_LT(dev.knap_state().pool.used_bytes(), 2 * memory / 16);
}

}  // namespace
}  // namespace knap::test
