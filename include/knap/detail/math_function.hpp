#pragma once

#include <cstdint>

namespace knap::detail {

/// The math functions that knap implements in its own language, in src/library/math.
enum class MathFunction : uint8_t {
  exp,
  exp2,
  expm1,
  log,
  log2,
  log10,
  log1p,
  sin,
  cos,
  tan,
  asin,
  acos,
  atan,
  sinh,
  cosh,
  tanh,
  asinh,
  acosh,
  atanh,
  erf,
  erfc,
  lgamma,
  tgamma,
  cbrt,
  rsqrt,
  round,
  pow,
  atan2,
  hypot,
  fmod,
  remainder,
  copysign,
  frexp,
  ldexp,
  normal_quantile,
  // These matter only to derivatives.
  detach,
  /// (exact, smooth): the first, with the derivative of the second.
  with_slope_of,
  /// A product that is 0 if either factor is, even beside an infinity or a NaN.
  strong_product,
};

}  // namespace knap::detail
