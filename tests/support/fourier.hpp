// Fourier transforms and convolutions on the host, in `long double`.
#pragma once

#include <complex>
#include <knap/fft.hpp>
#include <numeric>
#include <random>

namespace knap::test {

using Exact = std::complex<long double>;
using GridShape = std::vector<int64_t>;

struct HostGrid {
  GridShape shape;
  std::vector<Exact> values;

  int64_t stride(int axis) const {
    return std::accumulate(shape.begin() + axis + 1, shape.end(), int64_t{1}, std::multiplies());
  }

  /// Replaces each line along `axis` by `change(line)`, which has `length` elements.
  template <class Change>
  HostGrid along(int axis, int64_t length, Change change) const {
    HostGrid result{shape, {}};
    result.shape[axis] = length;
    result.values.resize(result.stride(-1));
    const int64_t inner = stride(axis), n = shape[axis];
    for (int64_t line = 0; length > 0 && line < std::ssize(result.values) / length; ++line) {
      std::vector<Exact> x(n);
      for (int64_t j = 0; j < n; ++j) x[j] = values[(line / inner * n + j) * inner + line % inner];
      const std::vector<Exact> y = change(x);
      for (int64_t j = 0; j < length; ++j)
        result.values[(line / inner * length + j) * inner + line % inner] = y[j];
    }
    return result;
  }
};

template <class A>
HostGrid grid_of(const A& a) {
  const auto shape = a.shape();
  const auto values = a.download();
  return {{shape.begin(), shape.end()}, {values.begin(), values.end()}};
}

/// A prime factor takes quadratic time.
std::vector<Exact> exact_transform(const std::vector<Exact>& x, bool is_inverse);
HostGrid exact_fft(HostGrid a, const std::vector<int>& axes, bool is_inverse = false);
HostGrid exact_real_fft(HostGrid a, std::vector<int> axes);
HostGrid exact_inverse_real_fft(HostGrid a, int64_t length, std::vector<int> axes);
/// By the definition. The two have one rank.
HostGrid exact_convolution(const HostGrid& a, const HostGrid& b, const std::vector<int>& axes,
                           Convolution part, bool correlates);

/// The norm of the difference over that of `expected`, or infinity if the shapes differ.
double relative_error(const HostGrid& got, const HostGrid& expected);

/// Seeded, with parts from -1 to 1.
template <class T>
std::vector<T> random_signal(int64_t size, uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<T> values(size);
  const auto next = [&] { return static_cast<double>(random() >> 11) * 0x1p-52 - 1; };
  for (T& each : values) {
    if constexpr (std::floating_point<T>) {
      each = static_cast<T>(next());
    } else {
      each.real(static_cast<T::value_type>(next()));
      each.imag(static_cast<T::value_type>(next()));
    }
  }
  return values;
}

}  // namespace knap::test
