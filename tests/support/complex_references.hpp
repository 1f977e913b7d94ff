// What the complex functions should give, from the C library in wider types.
#pragma once

#include <algorithm>
#include <cfloat>
#include <complex>
#include <cstdint>
#include <limits>

namespace knap::test {

using Long = std::complex<long double>;

/// How much of a reference's value a result must match.
enum class Promise : uint8_t { value, sizes, kind, nothing };

struct Reference {
  Long value;
  Promise promise = Promise::value;
  /// How many times the usual error is allowed.
  double allowance = 1;
};

/// The kinds of complex number in C's Annex G.
enum class Kind : uint8_t { zero, regular, infinite, not_a_number };

inline Kind kind_of(Long z) {
  if (std::isinf(z.real()) || std::isinf(z.imag())) return Kind::infinite;
  if (std::isnan(z.real()) || std::isnan(z.imag())) return Kind::not_a_number;
  return z == 0.0L ? Kind::zero : Kind::regular;
}

namespace exact {

// Quadruple precision holds a product of doubles exactly. The C library has its functions, but its
// headers declare them only for some compilers.
#if LDBL_MANT_DIG == 113
using Quad = long double;
#else
using Quad = __float128;
#endif
#ifdef __MINGW32__
#define KNAP_QUAD_SUFFIX "q"  // libquadmath
#else
#define KNAP_QUAD_SUFFIX "f128"
#endif
Quad quad_log(Quad) __asm__("log" KNAP_QUAD_SUFFIX);
Quad quad_log1p(Quad) __asm__("log1p" KNAP_QUAD_SUFFIX);
Quad quad_exp(Quad) __asm__("exp" KNAP_QUAD_SUFFIX);
Quad quad_sin(Quad) __asm__("sin" KNAP_QUAD_SUFFIX);
Quad quad_cos(Quad) __asm__("cos" KNAP_QUAD_SUFFIX);
Quad quad_atan2(Quad, Quad) __asm__("atan2" KNAP_QUAD_SUFFIX);

inline Long narrowed(Quad x, Quad y) {
  return {static_cast<long double>(x), static_cast<long double>(y)};
}

inline bool is_finite(Long z) { return kind_of(z) <= Kind::regular; }

/// C leaves the sign of a part open where the other part is NaN.
inline Reference annex_g(Long value) {
  const bool has_nan = std::isnan(value.real()) || std::isnan(value.imag());
  return {value, has_nan ? Promise::sizes : Promise::value};
}

inline Reference exponential(Long z, Long) {
  return {std::exp(z), std::isfinite(z.imag()) ? Promise::value : Promise::sizes};
}

/// The plain formula promises nothing once a term can overflow.
template <class T>
Reference product(Long z, Long w) {
  const Quad a = z.real(), b = z.imag(), c = w.real(), d = w.imag();
  const bool is_in_range = std::abs(z) * std::abs(w) <= std::numeric_limits<T>::max();
  return {narrowed(a * c - b * d, a * d + b * c), is_in_range ? Promise::value : Promise::nothing};
}

inline Reference quotient(Long z, Long w) {
  if (is_finite(z) && kind_of(w) == Kind::regular) {
    const Quad a = z.real(), b = z.imag(), c = w.real(), d = w.imag();
    const Quad norm = c * c + d * d;
    return {narrowed((a * c + b * d) / norm, (b * c - a * d) / norm)};
  }
  // The kind is that of a quotient of real numbers of the operands' kinds.
  const auto size = [](Long x) { return std::hypot(x.real(), x.imag()); };
  return {size(z) / size(w), Promise::kind};
}

/// Up to this size of w log z, the error of a power is within its bound. It then grows in
/// proportion.
inline constexpr double steady_power = 1000;

template <class T>
Reference power(Long z, Long w) {
  if (w == 0.0L) return {1};
  if (kind_of(z) != Kind::regular || !is_finite(w)) {
    const Long log = std::log(z);
    // An infinite exponent may meet a part of the logarithm that has underflowed or is unknown.
    const auto is_open = [](long double factor, long double part) {
      return std::isinf(factor) && part != 0 &&
             !(std::abs(part) > 2 * std::numeric_limits<T>::min());
    };
    if (is_open(w.real(), log.real()) || is_open(w.imag(), log.imag()))
      return {0, Promise::nothing};
    const long double angle = std::isnan(log.imag()) ? 0 : log.imag();
    return {std::exp(w.real() * log.real() - w.imag() * angle), Promise::kind};
  }
  const Quad large = std::max(std::abs(z.real()), std::abs(z.imag()));
  const Quad small = std::min(std::abs(z.real()), std::abs(z.imag()));
  const Quad twice_log = large > 0.5 ? quad_log1p((large * large - 1) + small * small)
                                     : quad_log(large * large + small * small);
  const Quad log = twice_log / 2, angle = quad_atan2(z.imag(), z.real());
  const Quad c = w.real(), d = w.imag();
  const Quad size = quad_exp(std::clamp<Quad>(c * log - d * angle, -3000, 3000));
  const Quad phase = c * angle + d * log;
  const long double reach = std::abs(w) * std::abs(narrowed(log, angle));
  return {narrowed(size * quad_cos(phase), size * quad_sin(phase)), Promise::value,
          static_cast<double>(std::clamp<long double>(reach / steady_power, 1, DBL_MAX))};
}

}  // namespace exact
}  // namespace knap::test
