// The type-erased interface to knap/fft.hpp, which src/library/fft implements.
#pragma once

#include <complex>

#include "knap/detail/axes.hpp"

namespace knap {
enum class Convolution : uint8_t;
}

namespace knap::detail {

enum class FourierKind : uint8_t { forward, inverse, real, inverse_real };

/// Only `inverse_real` has a `real_length`.
HostArray fourier_transform(const HostArray& a, AxisList axes, FourierKind kind,
                            int64_t real_length, const Layout& result, SourceLocation here);
HostArray convolution(const HostArray& a, const HostArray& b, AxisList axes, Convolution part,
                      bool correlates, const Layout& result, SourceLocation here);
KernelArray transform_in_group(const KernelArray& a, bool is_inverse, const Layout& result);

template <class T>
concept FourierReal = std::same_as<T, float> || std::same_as<T, double>;
template <class T>
concept FourierComplex =
    std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>;

/// The type of an element's parts.
template <class A>
using FourierPartOf = std::conditional_t<std::same_as<ElementOf<A>, double> ||
                                             std::same_as<ElementOf<A>, std::complex<double>>,
                                         double, float>;
template <class A>
using SpectrumOf = std::complex<FourierPartOf<A>>;

template <class... T>
constexpr void check_fourier_elements() {
  static_assert(((FourierReal<T> || FourierComplex<T>) && ...),
                "knap: a Fourier transform takes float, double, or std::complex of those; "
                "cast<float>(array) converts other numbers");
}

template <class Result, class A>
auto lazy_transform(const A& a, AxisList axes, FourierKind kind, int64_t real_length,
                    SourceLocation here) {
  check_fourier_elements<ElementOf<A>>();
  return Lazy<Result, rank_of<A>>(
      fourier_transform(erased(a), axes, kind, real_length, layout_of<Result>(), here));
}

template <class A, class B>
auto lazy_convolution(const A& a, const B& b, AxisList axes, Convolution part, bool correlates,
                      SourceLocation here) {
  check_fourier_elements<ElementOf<A>, ElementOf<B>>();
  static_assert(std::same_as<FourierPartOf<A>, FourierPartOf<B>>,
                "knap: these arrays must both have float or both have double; cast<T>(array) "
                "converts one");
  using Result = std::conditional_t<FourierReal<ElementOf<A>> && FourierReal<ElementOf<B>>,
                                    FourierPartOf<A>, SpectrumOf<A>>;
  return Lazy<Result, std::max(rank_of<A>, rank_of<B>)>(
      convolution(erased(a), erased(b), axes, part, correlates, layout_of<Result>(), here));
}

}  // namespace knap::detail
