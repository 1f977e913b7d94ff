#include <numbers>
#include "fourier/fourier.hpp"
#include "runtime/streams/recording.hpp"

namespace knap::test {
namespace {

template <class T>
void expect_rows(const Device& dev, int64_t rows, int64_t length) {
  const auto a = signal_on<std::complex<T>>(dev, rows, length);
  EXPECT_TRUE(is_close(fft(a), exact_fft(grid_of(a), {1})));
}

template <class T>
void expect_real(const Device& dev, int64_t rows, int64_t length) {
  const auto a = signal_on<T>(dev, rows, length);
  EXPECT_TRUE(is_close(real_fft(a), exact_real_fft(grid_of(a), {1})));
  // This is no real signal's spectrum, so some imaginary parts must be ignored.
  const auto spectrum = signal_on<std::complex<T>>(dev, rows, length / 2 + 1);
  EXPECT_TRUE(is_close(inverse_real_fft(spectrum, length),
                       exact_inverse_real_fft(grid_of(spectrum), length, {1})));
}

TEST_P(Conformance, FftHasNumPysSignAndScale) {
  const Buffer<float> a = dev.upload({1.0F, 2.0F, 3.0F, 4.0F});
  const std::vector<Cf> spectrum{{10, 0}, {-2, 2}, {-2, 0}, {-2, -2}};
  EXPECT_EQ(fft(a).download(), spectrum);
  EXPECT_EQ(real_fft(a).download(), std::vector(spectrum.begin(), spectrum.end() - 1));
  EXPECT_EQ(inverse_fft(dev.upload(spectrum)).download(), (std::vector<Cf>{1, 2, 3, 4}));
  EXPECT_EQ(inverse_real_fft(dev.upload(spectrum).slice(0, 3), 4).download(), a.download());
}

TEST_P(Conformance, FftOfNothingAndOfOnePointWorks) {
  EXPECT_EQ(evaluate(fft(dev.alloc<Cf>(0))).size(), 0);
  EXPECT_EQ(evaluate(inverse_fft(dev.alloc<Cf>(0, 8))).shape(), (std::array<int64_t, 2>{0, 8}));
  EXPECT_EQ(evaluate(real_fft(dev.alloc<float>(3, 0))).shape(), (std::array<int64_t, 2>{3, 0}));
  EXPECT_EQ(evaluate(inverse_real_fft(dev.alloc<Cf>(0), 0)).size(), 0);
  expect_rows<float>(dev, 5, 1);
  expect_real<float>(dev, 5, 1);
}

TEST_P(Conformance, FftTakesAnyLength) {
  for (const int64_t length : {6, 31, 37, 120, 1024}) expect_rows<float>(dev, 11, length);
  if (dev.target().has_double) expect_rows<double>(dev, 3, 1001);
}

TEST_P(Conformance, FftTakesManyMoreLengths) {
  for (const int64_t length :
       {2, 3, 8, 16, 17, 32, 64, 100, 127, 243, 256, 289, 509, 512, 1000, 2048, 4096})
    expect_rows<float>(dev, 19, length);
  if (!dev.target().has_double) return;
  for (const int64_t length : {4, 29, 64, 74, 360, 1021, 4096}) expect_rows<double>(dev, 9, length);
}

TEST_P(Conformance, RealFftTakesEvenAndOddLengths) {
  for (const int64_t length : {2, 15, 512}) expect_real<float>(dev, 9, length);
}

TEST_P(Conformance, RealFftTakesManyMoreLengths) {
  for (const int64_t length : {4, 30, 37, 74, 128, 375, 2000}) expect_real<float>(dev, 19, length);
  if (!dev.target().has_double) return;
  for (const int64_t length : {16, 106, 1024}) expect_real<double>(dev, 5, length);
}

TEST_P(Conformance, FftTakesAnyAxes) {
  const auto a = signal_on<Cf>(dev, 6, 40, 21);
  const HostGrid given = grid_of(a);
  EXPECT_TRUE(is_close(fft(a, Axes{1}), exact_fft(given, {1})));
  EXPECT_TRUE(is_close(inverse_fft(a, Axes{-1, 0}), exact_fft(given, {0, 2}, true)));
  const auto real = signal_on<float>(dev, 12, 3, 10);
  const auto spectrum = evaluate(real_fft(real, Axes{2, 0}));
  EXPECT_TRUE(is_close(spectrum, exact_real_fft(grid_of(real), {2, 0})));
  EXPECT_TRUE(is_close(inverse_real_fft(spectrum, 12, Axes{2, 0}), grid_of(real)));
}

TEST_P(Conformance, FftTakesManyMoreLayouts) {
  const auto a = signal_on<Cf>(dev, 5, 144, 18);
  for (const Span<Cf, 3>& each : {a.permuted(2, 0, 1), a.permuted(1, 2, 0), a.slice(0, 5, 2),
                                  a.tile({1, 3, 1}, {3, 140, 3})}) {
    EXPECT_TRUE(is_close(fft(each, Axes{1}), exact_fft(grid_of(each), {1})));
    const auto out =
        dev.alloc<Cf>(each.extent(2), each.extent(1), each.extent(0)).permuted(2, 1, 0);
    copy(fft(each), out);
    EXPECT_TRUE(is_close(out, exact_fft(grid_of(each), {2})));
  }
  for (const auto& [rows, columns] : {std::pair{4, 2}, {6, 20}, {64, 64}, {100, 36}}) {
    const auto planes = signal_on<Cf>(dev, 5, rows, columns);
    EXPECT_TRUE(
        is_close(inverse_fft(planes, Axes{1, 2}), exact_fft(grid_of(planes), {1, 2}, true)));
    EXPECT_TRUE(is_close(fft(planes, Axes{0, 1}), exact_fft(grid_of(planes), {0, 1})));
  }
  const auto deep = signal_on<Cf>(dev, 2, 2, 3, 2, 4, 2, 2, 3).permuted(7, 1, 0, 3, 4, 2, 6, 5);
  EXPECT_TRUE(is_close(fft(deep, Axes{4}), exact_fft(grid_of(deep), {4})));
  const auto odd = signal_on<float>(dev, 4, 67).tile({0, 1}, {4, 64});
  EXPECT_TRUE(is_close(real_fft(odd), exact_real_fft(grid_of(odd), {1})));
  const HostGrid before = grid_of(odd);
  copy(inverse_real_fft(evaluate(real_fft(odd)), 64), odd);
  EXPECT_TRUE(is_close(odd, before));
}

TEST_P(Conformance, FftWorksInPlaceAndOnOverlaps) {
  const auto a = signal_on<Cf>(dev, 9, 240);
  HostGrid expected = exact_fft(grid_of(a), {0, 1});
  copy(fft(a, Axes{0, 1}), a);
  EXPECT_TRUE(is_close(a, expected));
  expected = exact_fft(grid_of(a.slice(0, 8)), {1});
  copy(fft(a.slice(0, 8)), a.slice(1, 9));
  EXPECT_TRUE(is_close(a.slice(1, 9), expected));
  const HostGrid before = grid_of(a);
  expected = exact_fft(before, {1});
  for (size_t i = 0; i < before.values.size(); ++i) expected.values[i] += before.values[i];
  a += fft(a);
  EXPECT_TRUE(is_close(a, expected));
}

// On `check` and the miniature devices, the shorter lengths take several passes too.
TEST_P(Conformance, FftOfLongLinesTakesSeveralPasses) {
  if (!is_fast()) GTEST_SKIP() << "too slow on this device";
  expect_rows<float>(dev, 2, 90'000);
  const auto columns = signal_on<Cf>(dev, 8192, 19);
  const HostGrid expected = exact_fft(grid_of(columns), {0}, true);
  copy(inverse_fft(columns, Axes{0}), columns);
  EXPECT_TRUE(is_close(columns, expected));
}

TEST_P(Conformance, FftTakesManyMoreLongLines) {
  if (!is_fast()) GTEST_SKIP() << "too slow on this device";
  for (const int64_t length : {8192, 16384, 15625, 19683, 32768, 1 << 21, 37 * 41 * 43})
    expect_rows<float>(dev, length < 50'000 ? 3 : 1, length);
  for (const int64_t length : {32768, 1 << 18, 59'049}) expect_real<float>(dev, 2, length);
  const auto channels = signal_on<Cf>(dev, 65'536, 3);
  EXPECT_TRUE(is_close(fft(channels, Axes{0}), exact_fft(grid_of(channels), {0})));
  if (!dev.target().has_double) return;
  for (const int64_t length : {8192, 1 << 17, 37 * 41 * 13}) expect_rows<double>(dev, 2, length);
  expect_real<double>(dev, 1, 2 * 37 * 41 * 47);
}

/// How many kernels `work` launches.
int launches_of(const Device& dev, const std::function<void()>& work) {
  const detail::RecordingState recorded(dev.knap_state(), detail::RecordingState::Purpose::replay,
                                        work, {});
  work();
  return static_cast<int>(recorded.commands.size());
}

TEST_P(Conformance, FftFusesWithTheStepsAroundIt) {
  const auto samples = signal_on<float>(dev, 7, 96);
  const auto window = signal_on<float>(dev, 96);
  const auto power = dev.alloc<float>(7, 49);
  EXPECT_EQ(launches_of(dev,
                        [&] {
                          copy(
                              transform(real_fft(samples * window), [](auto z) { return norm(z); }),
                              power);
                        }),
            1);
  HostGrid expected = exact_real_fft(grid_of(samples * window), {1});
  for (Exact& each : expected.values) each = std::norm(each);
  EXPECT_TRUE(is_close(power, expected));

  const auto response = signal_on<Cf>(dev, 49);
  const auto filtered = dev.alloc<float>(7, 96);
  EXPECT_EQ(
      launches_of(
          dev,
          [&] { copy(inverse_real_fft(real_fft(samples) * response, 96) + window, filtered); }),
      1);
  EXPECT_TRUE(is_close(
      filtered,
      grid_of(evaluate(inverse_real_fft(evaluate(real_fft(samples) * response), 96)) + window)));
}

TEST_P(Conformance, FftFusesManyMoreRoundTrips) {
  for (const int64_t length : {8, 41, 128, 360, 2048, 20'000}) {
    if (length > 2048 && !is_fast()) continue;
    const auto a = signal_on<Cf>(dev, 5, length);
    const auto response = signal_on<Cf>(dev, length);
    HostGrid expected = exact_fft(grid_of(a), {1});
    const HostGrid factors = grid_of(response);
    for (size_t i = 0; i < expected.values.size(); ++i)
      expected.values[i] *= factors.values[i % length];
    EXPECT_TRUE(is_close(inverse_fft(fft(a) * response), exact_fft(expected, {1}, true)));
  }
  for (const int64_t length : {45, 82, 1000}) {
    const auto a = signal_on<float>(dev, length, 20);
    EXPECT_TRUE(is_close(inverse_real_fft(real_fft(a, Axes{0}), length, Axes{0}), grid_of(a)));
  }
}

// A new length needs its tables, which must be there although the recording has not run.
TEST_P(Conformance, FftCanBeRecorded) {
  const int64_t length = is_fast() ? 16'411 : 43;
  const auto a = dev.alloc<Cf>(length), out = dev.alloc<Cf>(length);
  const Recording work = dev.record([&] { copy(fft(a), out); });
  for (const uint64_t seed : {1, 2}) {
    a.upload(random_signal<Cf>(length, seed));
    const std::vector<Cf> direct = fft(a).download();
    work.replay();
    EXPECT_EQ(out.download(), direct);
  }
  const HostGrid given = grid_of(a);
  Exact fifth = 0;
  for (int64_t j = 0; j < length; ++j)
    fifth += given.values[j] * std::polar(1.0L, -10 * std::numbers::pi_v<long double> * j / length);
  EXPECT_LT(std::abs(grid_of(out).values[5] - fifth), 2e-6 * std::sqrt(length));
}

TEST_P(Conformance, FftIsReproducible) {
  if (features_of(dev.target()).f32 == Exactness::none)
    GTEST_SKIP() << "this device may flush denormals";
  const Device reference = Device::open("check");
  const auto expect_same = [&]<class T>(T, int64_t rows, int64_t length, const auto& work) {
    const auto bits_on = [&](const Device& each) {
      const auto values = work(signal_on<T>(each, rows, length)).download(Math::reproducible);
      std::vector<uint32_t> bits(values.size() * sizeof(values[0]) / 4);
      std::memcpy(bits.data(), values.data(), 4 * bits.size());
      return bits;
    };
    EXPECT_TRUE(same(bits_on(dev), bits_on(reference))) << rows << " x " << length;
  };
  expect_same(Cf{}, 9, 53, [](const auto& a) { return inverse_fft(a, Axes{0, 1}); });
  expect_same(float{}, 1, 6000, [](const auto& a) { return real_fft(a); });
  expect_same(float{}, 2, 1024, [](const auto& a) { return inverse_real_fft(real_fft(a), 1024); });
}

template <class T>
void expect_in_group(const Device& dev, int length, int items) {
  using Complex = std::complex<T>;
  const Kernel both{
      "both", [=](View<const Complex, 2> in, View<Complex, 2> spectrum, View<Complex, 2> back) {
        const Pull<Complex> forward =
            workgroup::fft(block(in.row(group_id()), length, 0, Complex{}));
        workgroup::copy(forward, spectrum.row(group_id()));
        workgroup::copy(workgroup::inverse_fft(forward), back.row(group_id()));
      }};
  const auto a = signal_on<Complex>(dev, 3, length);
  const auto spectrum = dev.alloc<Complex>(3, length), back = dev.alloc<Complex>(3, length);
  dev.launch(both, Groups{3, items}, a, spectrum, back);
  EXPECT_TRUE(is_close(spectrum, exact_fft(grid_of(a), {1})));
  EXPECT_TRUE(is_close(back, grid_of(a)));
}

TEST_P(Conformance, AGroupTransformsAnArray) { expect_in_group<float>(dev, 60, 16); }

TEST_P(Conformance, AGroupTransformsManyMoreArrays) {
  for (const auto& [length, items] : {std::pair{1, 32}, {8, 1}, {37, 40}, {256, 256}, {1024, 64}})
    expect_in_group<float>(dev, length, items);
  if (dev.target().has_double) expect_in_group<double>(dev, 105, 32);
}

}  // namespace
}  // namespace knap::test
