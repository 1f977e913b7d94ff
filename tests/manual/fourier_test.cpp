#include <knap/fft.hpp>

#include "manual/manual.hpp"

namespace knap::test {
namespace {

TEST_F(Manual, FourierTransforms) {
  const auto frames = dev.upload({1.0F, 0.0F, -1.0F, 0.0F, 2.0F, 2.0F, 2.0F, 2.0F}).reshape(2, 4);
  const auto window = dev.upload(std::vector(4, 0.5F));
  const auto field = dev.upload(std::vector(4, std::complex(0.0F, 1.0F))).reshape(2, 2);
#include "listings/spectrogram.cpp.inc"
  EXPECT_EQ(power.download(), (std::vector<float>{0, 1, 0, 16, 0, 0}));
  EXPECT_EQ(imag(field).download(), (std::vector<float>{4, 0, 0, 0}));

  const auto response = dev.upload({0.0F, 3.0F, 3.0F});
#include "listings/fourier_filter.cpp.inc"
  EXPECT_EQ(frames.download(), (std::vector<float>{3, 0, -3, 0, 0, 0, 0, 0}));
}

TEST_F(Manual, Convolutions) {
  const auto image = dev.upload(std::vector(3 * 4 * 2, 1.0F)).reshape(3, 4, 2);
  const auto blur = dev.upload(std::vector(81, 1.0F)).reshape(9, 9, 1);
#include "listings/convolve.cpp.inc"
  EXPECT_EQ(blurred.shape(), image.shape());
  EXPECT_LT(maximum(abs(blurred - 12)), 1e-4);
}

TEST_F(Manual, ATransformInAKernel) {
#include "listings/group_fft.cpp.inc"
  const auto peaks = dev.alloc<float>(2);
  dev.launch(peak, Groups{2, 64}, dev.upload(std::vector(200, 1.0F)).reshape(2, 100), peaks);
  EXPECT_EQ(peaks.download(), std::vector(2, 100.0F));
}

}  // namespace
}  // namespace knap::test
