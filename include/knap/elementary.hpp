// The functions of <cmath>, for use in kernels. knap implements them itself, so they have the same
// error bounds on every device (see docs/math.md), and C's results for special values.
//
// Each takes `float`, `double` or a 16-bit float, or a vector of those, which it maps element by
// element. A function of two arguments computes in the type of `a + b`. All throw an `Error` if
// they are called outside a kernel.
#pragma once

#include "knap/detail/elementary.hpp"

namespace knap {

/// e to the power `x`.
template <detail::Operand T>
Var<T> exp(const Var<T>& x, detail::Caller here = {}) {
  return detail::elementary(detail::MathFunction::exp, here, x);
}

/// 2 to the power `x`.
template <detail::Operand T>
Var<T> exp2(const Var<T>& x, detail::Caller here = {}) {
  return detail::elementary(detail::MathFunction::exp2, here, x);
}

/// `exp(x) - 1`, accurate for small `x`.
template <detail::Operand T>
Var<T> expm1(const Var<T>& x, detail::Caller here = {}) {
  return detail::elementary(detail::MathFunction::expm1, here, x);
}

/// The natural logarithm.
template <detail::Operand T>
Var<T> log(const Var<T>& x, detail::Caller here = {}) {
  return detail::elementary(detail::MathFunction::log, here, x);
}

/// The logarithm to base 2.
template <detail::Operand T>
Var<T> log2(const Var<T>& x, detail::Caller here = {}) {
  return detail::elementary(detail::MathFunction::log2, here, x);
}

/// The logarithm to base 10.
template <detail::Operand T>
Var<T> log10(const Var<T>& x, detail::Caller here = {}) {
  return detail::elementary(detail::MathFunction::log10, here, x);
}

/// `log(1 + x)`, accurate for small `x`.
template <detail::Operand T>
Var<T> log1p(const Var<T>& x, detail::Caller here = {}) {
  return detail::elementary(detail::MathFunction::log1p, here, x);
}

/// The sine of `x` radians.
template <detail::Operand T>
Var<T> sin(const Var<T>& x, detail::Caller here = {}) {
  return detail::elementary(detail::MathFunction::sin, here, x);
}

/// The cosine of `x` radians.
template <detail::Operand T>
Var<T> cos(const Var<T>& x, detail::Caller here = {}) {
  return detail::elementary(detail::MathFunction::cos, here, x);
}

/// The tangent of `x` radians.
template <detail::Operand T>
Var<T> tan(const Var<T>& x, detail::Caller here = {}) {
  return detail::elementary(detail::MathFunction::tan, here, x);
}

/// The inverse sine, from -pi/2 to pi/2.
template <detail::Operand T>
Var<T> asin(const Var<T>& x, detail::Caller here = {}) {
  return detail::elementary(detail::MathFunction::asin, here, x);
}

/// The inverse cosine, from 0 to pi.
template <detail::Operand T>
Var<T> acos(const Var<T>& x, detail::Caller here = {}) {
  return detail::elementary(detail::MathFunction::acos, here, x);
}

/// The inverse tangent, from -pi/2 to pi/2.
template <detail::Operand T>
Var<T> atan(const Var<T>& x, detail::Caller here = {}) {
  return detail::elementary(detail::MathFunction::atan, here, x);
}

/// The hyperbolic sine.
template <detail::Operand T>
Var<T> sinh(const Var<T>& x, detail::Caller here = {}) {
  return detail::elementary(detail::MathFunction::sinh, here, x);
}

/// The hyperbolic cosine.
template <detail::Operand T>
Var<T> cosh(const Var<T>& x, detail::Caller here = {}) {
  return detail::elementary(detail::MathFunction::cosh, here, x);
}

/// The hyperbolic tangent.
template <detail::Operand T>
Var<T> tanh(const Var<T>& x, detail::Caller here = {}) {
  return detail::elementary(detail::MathFunction::tanh, here, x);
}

/// The inverse hyperbolic sine.
template <detail::Operand T>
Var<T> asinh(const Var<T>& x, detail::Caller here = {}) {
  return detail::elementary(detail::MathFunction::asinh, here, x);
}

/// The inverse hyperbolic cosine.
template <detail::Operand T>
Var<T> acosh(const Var<T>& x, detail::Caller here = {}) {
  return detail::elementary(detail::MathFunction::acosh, here, x);
}

/// The inverse hyperbolic tangent.
template <detail::Operand T>
Var<T> atanh(const Var<T>& x, detail::Caller here = {}) {
  return detail::elementary(detail::MathFunction::atanh, here, x);
}

/// The error function.
template <detail::Operand T>
Var<T> erf(const Var<T>& x, detail::Caller here = {}) {
  return detail::elementary(detail::MathFunction::erf, here, x);
}

/// `1 - erf(x)`, accurate for large `x`.
template <detail::Operand T>
Var<T> erfc(const Var<T>& x, detail::Caller here = {}) {
  return detail::elementary(detail::MathFunction::erfc, here, x);
}

/// The natural logarithm of `abs(tgamma(x))`.
template <detail::Operand T>
Var<T> lgamma(const Var<T>& x, detail::Caller here = {}) {
  return detail::elementary(detail::MathFunction::lgamma, here, x);
}

/// The gamma function. `tgamma(n + 1)` is the factorial of `n`.
template <detail::Operand T>
Var<T> tgamma(const Var<T>& x, detail::Caller here = {}) {
  return detail::elementary(detail::MathFunction::tgamma, here, x);
}

/// The cube root.
template <detail::Operand T>
Var<T> cbrt(const Var<T>& x, detail::Caller here = {}) {
  return detail::elementary(detail::MathFunction::cbrt, here, x);
}

/// `1 / sqrt(x)`.
template <detail::Operand T>
Var<T> rsqrt(const Var<T>& x, detail::Caller here = {}) {
  return detail::elementary(detail::MathFunction::rsqrt, here, x);
}

/// The nearest whole number, with ties rounded away from zero.
template <detail::Operand T>
Var<T> round(const Var<T>& x, detail::Caller here = {}) {
  return detail::elementary(detail::MathFunction::round, here, x);
}

/// `a` to the power `b`.
template <detail::Operand A, detail::Operand B>
  requires detail::AnySymbolic<A, B>
auto pow(A a, B b, detail::Caller here = {}) {
  return detail::elementary(detail::MathFunction::pow, here, a, b);
}

/// The angle of the point (`b`, `a`), from -pi to pi.
template <detail::Operand A, detail::Operand B>
  requires detail::AnySymbolic<A, B>
auto atan2(A a, B b, detail::Caller here = {}) {
  return detail::elementary(detail::MathFunction::atan2, here, a, b);
}

/// `sqrt(a * a + b * b)`, without overflow or underflow on the way.
template <detail::Operand A, detail::Operand B>
  requires detail::AnySymbolic<A, B>
auto hypot(A a, B b, detail::Caller here = {}) {
  return detail::elementary(detail::MathFunction::hypot, here, a, b);
}

/// The exact remainder of `a / b`, with the quotient rounded towards zero.
template <detail::Operand A, detail::Operand B>
  requires detail::AnySymbolic<A, B>
auto fmod(A a, B b, detail::Caller here = {}) {
  return detail::elementary(detail::MathFunction::fmod, here, a, b);
}

/// The exact remainder of `a / b`, with the quotient rounded to the nearest, and ties to even.
template <detail::Operand A, detail::Operand B>
  requires detail::AnySymbolic<A, B>
auto remainder(A a, B b, detail::Caller here = {}) {
  return detail::elementary(detail::MathFunction::remainder, here, a, b);
}

/// The magnitude of `a` with the sign of `b`.
template <detail::Operand A, detail::Operand B>
  requires detail::AnySymbolic<A, B>
auto copysign(A a, B b, detail::Caller here = {}) {
  return detail::elementary(detail::MathFunction::copysign, here, a, b);
}

/// Splits `x` into a mantissa, which is returned, and a power of two, which is stored in
/// `*exponent`. The mantissa has a magnitude in [0.5, 1). For zero, infinity and NaN, the mantissa
/// is `x` and the exponent is 0.
template <detail::Real T>
Var<T> frexp(const Var<T>& x, Var<int>* exponent, detail::Caller here = {}) {
  using namespace detail;
  at(here);
  const Scalars parts =
      call_math(MathFunction::frexp, computed_as<T>, {copy(ref_of(x), computed_as<T>)});
  assign(exponent->knap_ref(), parts[1]);
  return as_real<T>(parts[0]);
}

/// `x * 2^power`, rounded once.
template <detail::ScalarOperand X, detail::ScalarOperand Power>
  requires detail::AnySymbolic<X, Power>
auto ldexp(X x, Power power, detail::Caller here = {}) {
  using namespace detail;
  constexpr Scalar type = computed_as<Held<X>>;
  const Var<int> exponent(power, here);
  return as_real<Held<X>>(
      call_math(MathFunction::ldexp, type, {copy(ref_of(x), type), ref_of(exponent)})[0]);
}

}  // namespace knap
