// Roots of unity, on the host. They are computed with sums and products alone, in twice the digits
// of a `double`, so every host rounds them to the same bits.
#pragma once

#include <complex>
#include <vector>

namespace knap::library::fft {

using HostComplex = std::complex<double>;

/// exp(-2 pi i k / n), correctly rounded in all but rare cases. `k` is not negative.
HostComplex root_of_unity(int64_t k, int64_t n);
/// The root less 1, which keeps its digits when the angle is small.
HostComplex root_less_one(int64_t k, int64_t n);

/// All the roots of one order, each for the price of a product.
class Roots {
 public:
  explicit Roots(int64_t order);
  /// `k` must be below the order.
  HostComplex operator[](int64_t k) const;

 private:
  int shift_;
  std::vector<HostComplex> coarse_, coarse_errors_, fine_less_one_;
};

/// Bluestein's chirp for the length `n` is exp(-pi i j² / n). This is the transform of its
/// conjugate, wrapped around `padded` points, and divided by `padded`.
std::vector<HostComplex> chirp_spectrum(int64_t n, int64_t padded);

}  // namespace knap::library::fft
