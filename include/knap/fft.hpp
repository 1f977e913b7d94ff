// Fourier transforms and convolutions of any length, with NumPy's signs, layout and scaling.
//
// The elements are `float`, `double`, or `std::complex` of those. Each call works along its `axes`,
// which are the last by default, and the other dimensions are a batch. It returns a lazy array: its
// kernels compute their input, and any elementwise steps on the result. `copy(fft(a), a)` works in
// place. A call throws if an axis is out of range or repeated, or longer than 2^31.
//
// `knap/knap.hpp` does not include this header.
#pragma once

#include "knap/axes.hpp"
#include "knap/complex.hpp"
#include "knap/detail/fft.hpp"

namespace knap {

/// Element `k` of the result is the sum of `a[j] * exp(-2 pi i j k / n)`.
template <detail::HostPull A, size_t N = 1>
auto fft(const A& a, Axes<N> axes = Axes{-1}, detail::Caller here = {}) {
  using namespace detail;
  return lazy_transform<SpectrumOf<A>>(a, axes.knap_axes, FourierKind::forward, 0, here);
}

/// Undoes `fft`. The exponent is positive, and the sum is divided by `n`.
template <detail::HostPull A, size_t N = 1>
auto inverse_fft(const A& a, Axes<N> axes = Axes{-1}, detail::Caller here = {}) {
  using namespace detail;
  return lazy_transform<SpectrumOf<A>>(a, axes.knap_axes, FourierKind::inverse, 0, here);
}

/// `fft` of real numbers, with only the first `n / 2 + 1` elements along the last of the `axes`.
/// The others would be their conjugates.
template <detail::HostPull A, size_t N = 1>
auto real_fft(const A& a, Axes<N> axes = Axes{-1}, detail::Caller here = {}) {
  using namespace detail;
  static_assert(!FourierComplex<ElementOf<A>>,
                "knap: real_fft takes real numbers; use fft for complex ones");
  return lazy_transform<SpectrumOf<A>>(a, axes.knap_axes, FourierKind::real, 0, here);
}

/// Undoes `real_fft`, which had `length` points along the last of the `axes`. Throws unless the
/// spectrum has `length / 2 + 1` there. An imaginary part that no real signal could give, such as
/// that of element 0, is ignored.
template <detail::HostPull A, size_t N = 1>
auto inverse_real_fft(const A& spectrum, detail::Size length, Axes<N> axes = Axes{-1}) {
  using namespace detail;
  return lazy_transform<FourierPartOf<A>>(spectrum, axes.knap_axes, FourierKind::inverse_real,
                                          length.value, length.here);
}

/// Which part of a convolution of `n` elements with `m` is computed, along each axis.
enum class Convolution : uint8_t {
  full,      ///< All `n + m - 1` positions at which the two overlap.
  same,      ///< The middle `n` of those.
  valid,     ///< The `|n - m| + 1` positions at which one lies wholly within the other.
  circular,  ///< `n` positions, where the first array repeats. `m` may not exceed `n`.
};

/// Element `k` of the full result is the sum of `a[k - j] * b[j]`. The other dimensions broadcast,
/// and the axes count in the array of higher rank. The result is real if both arrays are.
///
/// Rounding errors are relative to the largest results, and a NaN or an infinity spreads far.
template <detail::HostPull A, detail::HostPull B, size_t N = 1>
auto convolve(const A& a, const B& b, Axes<N> axes = Axes{-1}, Convolution part = Convolution::full,
              detail::Caller here = {}) {
  return detail::lazy_convolution(a, b, axes.knap_axes, part, false, here);
}
template <detail::HostPull A, detail::HostPull B>
auto convolve(const A& a, const B& b, Convolution part, detail::Caller here = {}) {
  return knap::convolve(a, b, Axes{-1}, part, here);
}

/// `convolve` with `b` reversed and conjugated. Element `k` of a valid or circular result is the
/// sum of `a[k + j] * conj(b[j])`.
template <detail::HostPull A, detail::HostPull B, size_t N = 1>
auto correlate(const A& a, const B& b, Axes<N> axes = Axes{-1},
               Convolution part = Convolution::full, detail::Caller here = {}) {
  return detail::lazy_convolution(a, b, axes.knap_axes, part, true, here);
}
template <detail::HostPull A, detail::HostPull B>
auto correlate(const A& a, const B& b, Convolution part, detail::Caller here = {}) {
  return knap::correlate(a, b, Axes{-1}, part, here);
}

namespace workgroup {

/// The transform of `a`, in shared memory, under the rules of workgroup.hpp. Throws unless the size
/// is a constant, of at most 4,096 and at most 64 for each work-item.
template <detail::InKernel A>
Pull<detail::SpectrumOf<A>> fft(const A& a, detail::Caller here = {}) {
  using namespace detail;
  check_fourier_elements<ElementOf<A>>();
  at(here);
  return {transform_in_group(erased(a), false, layout_of<SpectrumOf<A>>()), here};
}

/// Undoes `workgroup::fft`.
template <detail::InKernel A>
Pull<detail::SpectrumOf<A>> inverse_fft(const A& a, detail::Caller here = {}) {
  using namespace detail;
  check_fourier_elements<ElementOf<A>>();
  at(here);
  return {transform_in_group(erased(a), true, layout_of<SpectrumOf<A>>()), here};
}

}  // namespace workgroup
}  // namespace knap
