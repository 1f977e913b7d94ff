#include "support/fourier.hpp"

#include <numbers>

namespace knap::test {
namespace {

void transform_into(const Exact* x, size_t step, size_t n, const std::vector<Exact>& roots,
                    Exact* out) {
  *out = *x;
  if (n == 1) return;
  size_t radix = 2;
  while (n % radix != 0) ++radix;
  const size_t part = n / radix;
  for (size_t r = 0; r < radix; ++r)
    transform_into(x + r * step, step * radix, part, roots, out + r * part);
  std::vector<Exact> terms(radix);
  for (size_t low = 0; low < part; ++low) {
    for (size_t r = 0; r < radix; ++r) terms[r] = out[r * part + low];
    for (size_t k = low; k < n; k += part) {
      out[k] = 0;
      for (size_t r = 0; r < radix; ++r) out[k] += terms[r] * roots[r * k % n * step];
    }
  }
}

GridShape position_of(int64_t flat, const GridShape& shape) {
  GridShape position(shape.size());
  for (size_t d = shape.size(); d-- > 0; flat /= shape[d]) position[d] = flat % shape[d];
  return position;
}

}  // namespace

std::vector<Exact> exact_transform(const std::vector<Exact>& x, bool is_inverse) {
  const auto n = static_cast<long double>(x.size());
  thread_local std::vector<Exact> roots;
  if (roots.size() != x.size()) {
    roots.clear();
    for (size_t k = 0; k < x.size(); ++k)
      roots.push_back(std::polar(1.0L, -2 * std::numbers::pi_v<long double> * k / n));
  }
  std::vector<Exact> result(x.size());
  if (x.empty()) return result;
  transform_into(x.data(), 1, x.size(), roots, result.data());
  if (!is_inverse) return result;
  std::reverse(result.begin() + 1, result.end());
  for (Exact& each : result) each /= n;
  return result;
}

HostGrid exact_fft(HostGrid a, const std::vector<int>& axes, bool is_inverse) {
  for (const int axis : axes)
    a = a.along(axis, a.shape[axis], [&](const auto& x) { return exact_transform(x, is_inverse); });
  return a;
}

HostGrid exact_real_fft(HostGrid a, std::vector<int> axes) {
  const int last = axes.back();
  axes.pop_back();
  a = a.along(last, a.shape[last] == 0 ? 0 : a.shape[last] / 2 + 1,
              [](const auto& x) { return exact_transform(x, false); });
  return exact_fft(a, axes);
}

HostGrid exact_inverse_real_fft(HostGrid a, int64_t length, std::vector<int> axes) {
  const int last = axes.back();
  axes.pop_back();
  return exact_fft(std::move(a), axes, true).along(last, length, [&](std::vector<Exact> x) {
    while (std::ssize(x) < length) x.push_back(std::conj(x[length - x.size()]));
    x = exact_transform(x, true);
    for (Exact& each : x) each = each.real();
    return x;
  });
}

HostGrid exact_convolution(const HostGrid& a, const HostGrid& b, const std::vector<int>& axes,
                           Convolution part, bool correlates) {
  HostGrid result{a.shape, {}};
  GridShape first(a.shape.size()), taps(a.shape.size(), 1);
  for (size_t d = 0; d < a.shape.size(); ++d)
    result.shape[d] = a.shape[d] == 1 ? b.shape[d] : a.shape[d];
  for (const int d : axes) {
    const int64_t n = a.shape[d], m = taps[d] = b.shape[d];
    first[d] = part == Convolution::same                     ? (m - 1) / 2
               : part == Convolution::valid                  ? std::min(n, m) - 1
               : part == Convolution::circular && correlates ? m - 1
                                                             : 0;
    result.shape[d] = part == Convolution::full    ? n + m - 1
                      : part == Convolution::valid ? std::abs(n - m) + 1
                                                   : n;
  }
  std::vector<GridShape> offsets;
  for (int64_t tap = 0; tap < HostGrid{taps, {}}.stride(-1); ++tap)
    offsets.push_back(position_of(tap, taps));
  for (int64_t i = 0; i < result.stride(-1); ++i) {
    const GridShape k = position_of(i, result.shape);
    Exact total = 0;
    for (const GridShape& j : offsets) {
      int64_t in_a = 0, in_b = 0;
      bool is_inside = true;
      for (int d = 0; d < std::ssize(k); ++d) {
        const bool is_axis = std::ranges::count(axes, d) > 0;
        int64_t at = is_axis ? k[d] + first[d] - j[d] : k[d] % a.shape[d];
        if (part == Convolution::circular) at = (at + a.shape[d]) % a.shape[d];
        is_inside = is_inside && at >= 0 && at < a.shape[d];
        in_a = in_a * a.shape[d] + at;
        in_b = in_b * b.shape[d] + (!is_axis     ? k[d] % b.shape[d]
                                    : correlates ? taps[d] - 1 - j[d]
                                                 : j[d]);
      }
      if (is_inside)
        total += a.values[in_a] * (correlates ? std::conj(b.values[in_b]) : b.values[in_b]);
    }
    result.values.push_back(total);
  }
  return result;
}

double relative_error(const HostGrid& got, const HostGrid& expected) {
  if (got.shape != expected.shape) return INFINITY;
  long double difference = 0, size = 0;
  for (size_t i = 0; i < got.values.size(); ++i) {
    difference += std::norm(got.values[i] - expected.values[i]);
    size += std::norm(expected.values[i]);
  }
  return difference == 0 ? 0 : static_cast<double>(std::sqrt(difference / size));
}

}  // namespace knap::test
