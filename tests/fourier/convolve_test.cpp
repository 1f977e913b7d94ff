#include "fourier/fourier.hpp"

namespace knap::test {
namespace {

TEST_P(Conformance, ConvolveAndCorrelateFollowNumPy) {
  const Buffer<float> a = dev.upload({1.0F, 2.0F, 3.0F}), b = dev.upload({0.0F, 1.0F, 0.5F});
  EXPECT_TRUE(is_close(convolve(a, b), {{5}, {0, 1, 2.5, 4, 1.5}}));
  EXPECT_TRUE(is_close(convolve(a, b, Convolution::same), {{3}, {1, 2.5, 4}}));
  EXPECT_TRUE(is_close(correlate(a, b), {{5}, {0.5, 2, 3.5, 3, 0}}));
  EXPECT_EQ(evaluate(convolve(a, a.slice(0, 0))).size(), 0);
}

template <class A, class B>
void expect_convolution(const Device& dev, int64_t rows, int64_t n, int64_t m, Convolution part,
                        bool correlates) {
  const auto a = signal_on<A>(dev, rows, n);
  const auto b = signal_on<B>(dev, m);
  EXPECT_TRUE(
      is_close(correlates ? correlate(a, b, part) : convolve(a, b, part),
               exact_convolution(grid_of(a), grid_of(b.reshape(1, m)), {1}, part, correlates)))
      << n << " with " << m << " in mode " << static_cast<int>(part)
      << (correlates ? ", correlated" : "");
}

TEST_P(Conformance, ConvolveTakesManyMoreSizesAndParts) {
  for (const Convolution part :
       {Convolution::full, Convolution::same, Convolution::valid, Convolution::circular}) {
    expect_convolution<float, float>(dev, 9, 301, 20, part, part == Convolution::valid);
    expect_convolution<Cf, Cf>(dev, 3, 37, 8, part, part != Convolution::valid);
    if (part != Convolution::circular) expect_convolution<float, Cf>(dev, 1, 10, 33, part, true);
  }
  expect_convolution<float, float>(dev, 2, 1, 1, Convolution::full, false);
  expect_convolution<float, float>(dev, 2, 45, 45, Convolution::circular, true);
  if (dev.target().has_double)
    expect_convolution<double, double>(dev, 2, 700, 300, Convolution::full, false);
}

TEST_P(Conformance, ConvolveCutsManyMoreLongSignalsIntoBlocks) {
  expect_convolution<float, float>(dev, 2, 9001, 7, Convolution::same, false);
  expect_convolution<Cf, Cf>(dev, 1, 10'000, 12, Convolution::full, true);
  expect_convolution<float, float>(dev, 1, 5, 9000, Convolution::valid, false);
}

TEST_P(Conformance, ConvolveTakesSeveralAxesAndBroadcasts) {
  const auto image = signal_on<float>(dev, 21, 26, 3);
  const auto blur = signal_on<float>(dev, 5, 4, 1);
  HostGrid expected =
      exact_convolution(grid_of(image), grid_of(blur), {0, 1}, Convolution::same, false);
  for (Exact& each : expected.values) each *= 2;
  copy(2 * convolve(image, blur, Axes{0, 1}, Convolution::same), image);
  EXPECT_TRUE(is_close(image, expected));
}

}  // namespace
}  // namespace knap::test
