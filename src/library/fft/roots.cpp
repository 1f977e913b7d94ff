#include "library/fft/roots.hpp"

#include <algorithm>
#include <bit>

namespace knap::library::fft {
namespace {

/// The unevaluated sum of two `double`s (Dekker, 1971).
struct DoubleDouble {
  double high = 0;
  double low = 0;

  static DoubleDouble sum(double a, double b) {
    const double total = a + b, from_b = total - a;
    return {total, (a - (total - from_b)) + (b - from_b)};
  }

  static DoubleDouble product(double a, double b) {
    const auto leading = [](double x) {
      const double scaled = x * (0x1p27 + 1);
      return scaled - (scaled - x);
    };
    const double a1 = leading(a), a2 = a - a1, b1 = leading(b), b2 = b - b1;
    return {a * b, a1 * b1 - a * b + a1 * b2 + a2 * b1 + a2 * b2};
  }

  static DoubleDouble ratio(int64_t numerator, int64_t denominator) {
    const auto a = static_cast<double>(numerator), b = static_cast<double>(denominator);
    const DoubleDouble back = product(a / b, b);
    return {a / b, (a - back.high - back.low) / b};
  }

  DoubleDouble operator-() const { return {-high, -low}; }
  DoubleDouble operator-(DoubleDouble b) const { return *this + -b; }
  DoubleDouble operator+(DoubleDouble b) const {
    const DoubleDouble first = sum(high, b.high);
    return sum(first.high, first.low + low + b.low);
  }
  DoubleDouble operator*(DoubleDouble b) const {
    const DoubleDouble first = product(high, b.high);
    return sum(first.high, first.low + high * b.low + low * b.high);
  }
};

struct LongComplex {
  DoubleDouble re, im;

  LongComplex operator+(const LongComplex& b) const { return {re + b.re, im + b.im}; }
  LongComplex operator*(const LongComplex& b) const {
    return {re * b.re - im * b.im, re * b.im + im * b.re};
  }
  HostComplex rounded() const { return {re.high, im.high}; }
};

/// The cosine's series for a `first` of 0, and that of sin(x) / x for 1. The angle is at most pi
/// / 4.
DoubleDouble series(DoubleDouble angle_squared, int first) {
  constexpr int64_t terms = 11;
  DoubleDouble total{1};
  for (int64_t k = 2 * terms + first; k > 1; k -= 2)
    total = DoubleDouble{1} - angle_squared * DoubleDouble::ratio(1, k * (k - 1)) * total;
  return total;
}

LongComplex long_root(int64_t k, int64_t n) {
  constexpr DoubleDouble eighth_turn{0x1.921fb54442d18p-1, 0x1.1a62633145c07p-55};
  const int64_t octant = 8 * (k % n) / n, past = 8 * (k % n) % n;
  const DoubleDouble angle =
      eighth_turn * DoubleDouble::ratio(octant % 2 == 0 ? past : n - past, n);
  DoubleDouble cosine = series(angle * angle, 0), sine = angle * series(angle * angle, 1);
  if ((octant + 1) / 2 % 2 == 1) std::swap(cosine, sine);
  return {octant >= 2 && octant < 6 ? -cosine : cosine, octant < 4 ? -sine : sine};
}

/// The transform of `x[first]`, `x[first + step]` and so on. `roots` has the order of all of `x`.
std::vector<LongComplex> long_transform(const std::vector<LongComplex>& x,
                                        const std::vector<LongComplex>& roots, size_t first,
                                        size_t step) {
  const size_t n = x.size() / step;
  if (n == 1) return {x[first]};
  size_t radix = 2;
  while (n % radix != 0) ++radix;
  std::vector<LongComplex> result(n);
  for (size_t r = 0; r < radix; ++r) {
    const std::vector<LongComplex> part = long_transform(x, roots, first + r * step, step * radix);
    for (size_t k = 0; k < n; ++k) {
      const LongComplex& term = part[k % part.size()];
      result[k] = r == 0 ? term : result[k] + term * roots[r * k % n * step];
    }
  }
  return result;
}

}  // namespace

HostComplex root_of_unity(int64_t k, int64_t n) { return long_root(k, n).rounded(); }

HostComplex root_less_one(int64_t k, int64_t n) {
  return (long_root(k, n) + LongComplex{{-1}, {}}).rounded();
}

// The fine angles stay below a thousandth of a turn, so their rounding errors do not show.
Roots::Roots(int64_t order) {
  const auto bits = static_cast<int>(std::bit_width(static_cast<uint64_t>(order)));
  shift_ = std::clamp(bits - 11, 0, bits / 2);
  for (int64_t k = 0; k < order; k += int64_t{1} << shift_) {
    const LongComplex root = long_root(k, order);
    coarse_.push_back(root.rounded());
    coarse_errors_.emplace_back(root.re.low, root.im.low);
  }
  for (int64_t k = 0; k >> shift_ == 0; ++k) fine_less_one_.push_back(root_less_one(k, order));
}

HostComplex Roots::operator[](int64_t k) const {
  const HostComplex a = coarse_[k >> shift_], b = fine_less_one_[k & ((int64_t{1} << shift_) - 1)];
  // The standard library's product may be a call that fuses differently on each host.
  const HostComplex change(a.real() * b.real() - a.imag() * b.imag(),
                           a.real() * b.imag() + a.imag() * b.real());
  return a + (coarse_errors_[k >> shift_] + change);
}

std::vector<HostComplex> chirp_spectrum(int64_t n, int64_t padded) {
  std::vector<LongComplex> wrapped(static_cast<size_t>(padded)), roots;
  for (int64_t j = 0; j < n; ++j)
    wrapped[j] = wrapped[(padded - j) % padded] = long_root(2 * n - j * j % (2 * n), 2 * n);
  for (int64_t k = 0; k < padded; ++k) roots.push_back(long_root(k, padded));
  std::vector<HostComplex> spectrum;
  for (const LongComplex& each : long_transform(wrapped, roots, 0, 1))
    spectrum.push_back((each * LongComplex{DoubleDouble::ratio(1, padded), {}}).rounded());
  return spectrum;
}

}  // namespace knap::library::fft
