// Each step is a transform, a round trip or a convolution, of any shape and layout.
#include "support/fourier.hpp"
#include "fuzz/data.hpp"
#include "target/target_info.hpp"

namespace knap::fuzz {
namespace {

using test::grid_of;
using test::HostGrid;
using Extents3 = std::array<int64_t, 3>;

class FourierRun : DataRun {
 public:
  using DataRun::DataRun;

  std::string step(Dice dice) {
    return dev_.target().has_double && dice.below(3) == 0 ? of_type<double>(dice)
                                                          : of_type<float>(dice);
  }

 private:
  static int any_length(Dice& dice, int most) {
    if (dice.below(2) == 0) return 1 + dice.below(std::min(dice.one_of({8, 70, 700}), most));
    int length = 1;
    for (const int wanted = 1 + dice.below(most); length * 3 <= wanted;)
      length *= dice.one_of({2, 2, 2, 2, 2, 3, 3, 5, 7, 11, 37});
    return length <= 2 * most ? length : most;
  }

  /// An array that may be permuted, padded and unaligned.
  template <class T>
  Span<T, 3> any_array(const Extents3& shape) {
    const std::vector<int> order =
        data_.below(2) == 0 ? std::vector{0, 1, 2} : data_.permutation(3);
    Extents3 stored{};
    for (int d = 0; d < 3; ++d) stored[order[d]] = shape[d];
    const int before = data_.one_of({0, 0, 0, 1, 2}), gap = data_.one_of({0, 0, 0, 1});
    const auto all = dev_.alloc<T>(stored[0], stored[1] + gap, stored[2] + before);
    all.upload(test::random_signal<T>(all.size(), data_.below(INT32_MAX)));
    return all.tile({0, 0, before}, {stored[0], stored[1], stored[2]})
        .permuted(order[0], order[1], order[2]);
  }

  template <class T>
  std::string verdict(const Lazy<T, 3>& lazy, const HostGrid& wanted, Math math,
                      const std::string& what, std::optional<Span<T, 3>> out = {}) {
    if (!out) out.emplace(any_array<T>(lazy.shape()));
    copy(lazy, *out, math);
    const double error = test::relative_error(grid_of(*out), wanted);
    const double allowed = (out->size() < 16 ? 200 : 12) *
                           std::numeric_limits<detail::FourierPartOf<Span<T, 3>>>::epsilon();
    return error <= allowed ? "" : fmt::format("{} is off by {}", what, error);
  }

  template <class T>
  std::string of_type(Dice& dice) {
    const std::vector<int> order = dice.permutation(3);
    const int count = dice.one_of({1, 1, 1, 2, 2, 3}), kind = dice.below(7);
    const std::vector axes(order.begin(), order.begin() + count);
    const int most = dev_.target().dialect == Dialect::interpreted || kind > 4 ? 4000 : 100'000;
    Extents3 shape{1, 1, 1};
    int room = most;
    for (int i = 0; i < 3; ++i) {
      shape[order[i]] = i < count ? any_length(dice, count > 1 ? std::min(room, 150) : room)
                                  : 1 + data_.below(std::min(room, data_.one_of({1, 3, 40})));
      room = std::max(room / static_cast<int>(shape[order[i]]), 1);
    }
    const bool may_reproduce = features_of(dev_.target()).f32 != Exactness::none &&
                               features_of(dev_.target()).f64 != Exactness::none;
    const Math math = dice.below(5) == 0 && may_reproduce ? Math::reproducible : Math::precise;
    const std::string what = fmt::format("call {} on {} of {} bytes along {} in mode {}", kind,
                                         shape, sizeof(T), axes, static_cast<int>(math));
    const auto run = [&](auto along) {
      return kind > 4 ? convolves<T>(dice, shape, axes, along, math, what)
                      : transforms<T>(kind, shape, axes, along, math, what);
    };
    return count == 1   ? run(Axes{axes[0]})
           : count == 2 ? run(Axes{axes[0], axes[1]})
                        : run(Axes{axes[0], axes[1], axes[2]});
  }

  template <class T>
  std::string transforms(int kind, Extents3 shape, const std::vector<int>& axes, auto along,
                         Math math, const std::string& what) {
    using Complex = std::complex<T>;
    const int64_t length = shape[axes.back()];
    if (kind == 0) {
      const auto a = any_array<Complex>(shape);
      const bool is_inverse = data_.below(2) == 0;
      return verdict(is_inverse ? inverse_fft(a, along) : fft(a, along),
                     test::exact_fft(grid_of(a), axes, is_inverse), math, what,
                     data_.below(2) == 0 ? std::optional(a) : std::nullopt);
    }
    if (kind == 1) {
      const auto a = any_array<T>(shape);
      return verdict(real_fft(-a, along), test::exact_real_fft(grid_of(-a), axes), math, what);
    }
    const auto real = any_array<T>(shape);
    if (kind != 4) shape[axes.back()] = length / 2 + 1;
    const auto spectrum = any_array<Complex>(shape);
    HostGrid product = kind == 4 ? test::exact_fft(grid_of(real), axes)
                                 : test::exact_real_fft(grid_of(real), axes);
    const HostGrid factors = grid_of(spectrum);
    for (size_t i = 0; i < factors.values.size(); ++i) product.values[i] *= factors.values[i];
    if (kind == 2)
      return verdict(inverse_real_fft(spectrum, length, along),
                     test::exact_inverse_real_fft(factors, length, axes), math, what);
    if (kind == 3)
      return verdict(inverse_real_fft(real_fft(real, along) * spectrum, length, along),
                     test::exact_inverse_real_fft(product, length, axes), math, what,
                     std::optional(real));
    return verdict(inverse_fft(fft(real, along) * spectrum, along),
                   test::exact_fft(product, axes, true), math, what, std::optional(spectrum));
  }

  template <class T>
  std::string convolves(Dice& dice, Extents3 shape, const std::vector<int>& axes, auto along,
                        Math math, const std::string& what) {
    const auto part = static_cast<Convolution>(dice.below(4));
    const bool correlates = dice.below(2) == 0;
    if (axes.size() == 1 && dice.below(4) == 0 &&
        shape[0] * shape[1] * shape[2] < 4 * shape[axes[0]])
      shape[axes[0]] += 9000;
    Extents3 taps{};
    for (int d = 0; d < 3; ++d) taps[d] = data_.one_of({int64_t{1}, shape[d]});
    for (const int d : axes) {
      taps[d] = 1 + dice.below(axes.size() == 1 ? 40 : 5);
      if (part == Convolution::circular) taps[d] = std::min(taps[d], shape[d]);
    }
    const auto of = [&]<class Element>(Element) {
      auto a = any_array<Element>(shape), b = any_array<Element>(taps);
      return verdict(correlates ? correlate(a, b, along, part) : convolve(a, b, along, part),
                     test::exact_convolution(grid_of(a), grid_of(b), axes, part, correlates), math,
                     fmt::format("{}, part {} with {},", what, static_cast<int>(part), taps));
    };
    return dice.below(2) == 0 ? of(T{}) : of(std::complex<T>{});
  }
};

}  // namespace

std::string run_fourier(const Program& program, uint64_t data_seed, const Device& dev) {
  return run_each_step<FourierRun>(program, data_seed, dev);
}

}  // namespace knap::fuzz
