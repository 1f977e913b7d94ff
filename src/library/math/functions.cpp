// The math functions by name and type.
#include "library/math/error_functions.hpp"
#include "library/math/exact.hpp"
#include "library/math/gamma.hpp"
#include "library/math/inverse_hyperbolic.hpp"
#include "library/math/roots.hpp"
#include "library/math/trigonometry.hpp"

namespace knap::library::math {
namespace {

/// `Body` as a function that the IR recognises as the built-in `Which`.
template <detail::MathFunction Which, auto Body>
const detail::SharedFunction& builtin(const char* name) {
  return marked_function<Body>(name, [](detail::FunctionBody& body) { body.builtin = Which; });
}

template <class T>
Var<T> unchanged(Var<T> x) {
  return x;
}

template <class T>
Var<T> first_of(Var<T> exact, Var<T> /*smooth*/) {
  return exact;
}

template <class T>
Var<T> strong_product_of(Var<T> a, Var<T> b) {
  return select((a == 0) | (b == 0), 0, a * b);
}

template <class T>
const detail::SharedFunction& body_of(detail::MathFunction which) {
  using F = detail::MathFunction;
  switch (which) {
    case F::exp: return builtin<F::exp, exp_of<T>>("exp");
    case F::exp2: return builtin<F::exp2, exp2_of<T>>("exp2");
    case F::expm1: return builtin<F::expm1, expm1_of<T>>("expm1");
    case F::log: return builtin<F::log, log_of<T>>("log");
    case F::log2: return builtin<F::log2, log2_of<T>>("log2");
    case F::log10: return builtin<F::log10, log10_of<T>>("log10");
    case F::log1p: return builtin<F::log1p, log1p_of<T>>("log1p");
    case F::sin: return builtin<F::sin, sin_of<T>>("sin");
    case F::cos: return builtin<F::cos, cos_of<T>>("cos");
    case F::tan: return builtin<F::tan, tan_of<T>>("tan");
    case F::asin: return builtin<F::asin, asin_of<T>>("asin");
    case F::acos: return builtin<F::acos, acos_of<T>>("acos");
    case F::atan: return builtin<F::atan, atan_of<T>>("atan");
    case F::sinh: return builtin<F::sinh, sinh_of<T>>("sinh");
    case F::cosh: return builtin<F::cosh, cosh_of<T>>("cosh");
    case F::tanh: return builtin<F::tanh, tanh_of<T>>("tanh");
    case F::asinh: return builtin<F::asinh, asinh_of<T>>("asinh");
    case F::acosh: return builtin<F::acosh, acosh_of<T>>("acosh");
    case F::atanh: return builtin<F::atanh, atanh_of<T>>("atanh");
    case F::erf: return builtin<F::erf, erf_of<T>>("erf");
    case F::erfc: return builtin<F::erfc, erfc_of<T>>("erfc");
    case F::lgamma: return builtin<F::lgamma, lgamma_of<T>>("lgamma");
    case F::tgamma: return builtin<F::tgamma, tgamma_of<T>>("tgamma");
    case F::cbrt: return builtin<F::cbrt, cbrt_of<T>>("cbrt");
    case F::rsqrt: return builtin<F::rsqrt, rsqrt_of<T>>("rsqrt");
    case F::round: return builtin<F::round, round_of<T>>("round");
    case F::pow: return builtin<F::pow, pow_of<T>>("pow");
    case F::atan2: return builtin<F::atan2, atan2_of<T>>("atan2");
    case F::hypot: return builtin<F::hypot, hypot_of<T>>("hypot");
    case F::fmod: return builtin<F::fmod, fmod_of<T>>("fmod");
    case F::remainder: return builtin<F::remainder, remainder_of<T>>("remainder");
    case F::copysign: return builtin<F::copysign, copysign_of<T>>("copysign");
    case F::frexp: return builtin<F::frexp, frexp_of<T>>("frexp");
    case F::ldexp: return builtin<F::ldexp, ldexp_of<T>>("ldexp");
    case F::detach: return builtin<F::detach, unchanged<T>>("detach");
    case F::with_slope_of: return builtin<F::with_slope_of, first_of<T>>("with_slope_of");
    case F::strong_product:
      return builtin<F::strong_product, strong_product_of<T>>("strong_product");
    case F::normal_quantile: break;
  }
  return builtin<F::normal_quantile, normal_quantile<T>>("normal_quantile");
}

}  // namespace
}  // namespace knap::library::math

namespace knap::detail {

Scalars call_math(MathFunction which, Scalar type, const Scalars& arguments) {
  using library::math::body_of;

  return call(type == Scalar::f64 ? body_of<double>(which) : body_of<float>(which),
              library::by_value(arguments));
}

}  // namespace knap::detail
