// The functions of <cmath> that knap computes with its own library, with C's special cases. They
// work on vectors by element, and on 16-bit floats by way of `float`.
#pragma once

#include "knap/math.hpp"

// clang-format off
#define KNAP_DETAIL_UNARY_FUNCTIONS(each)                                                     \
  each(exp) each(exp2) each(expm1) each(log) each(log2) each(log10) each(log1p) each(sin)     \
  each(cos) each(tan) each(asin) each(acos) each(atan) each(sinh) each(cosh) each(tanh)       \
  each(erf) each(erfc) each(cbrt) each(rsqrt) each(round)
#define KNAP_DETAIL_BINARY_FUNCTIONS(each) each(pow) each(atan2) each(hypot) each(fmod) each(copysign)
// clang-format on

namespace knap {
namespace detail {

enum class MathFunction : uint8_t {
#define KNAP_DETAIL_NAME(name) name,
  KNAP_DETAIL_UNARY_FUNCTIONS(KNAP_DETAIL_NAME) KNAP_DETAIL_BINARY_FUNCTIONS(KNAP_DETAIL_NAME)
#undef KNAP_DETAIL_NAME
      frexp,
  ldexp,
  normal_quantile,
};

/// The arguments that are floats have `type`, which is f32 or f64.
Places call_math(MathFunction which, Scalar type, const Places& arguments);

template <class T>
inline constexpr Scalar computed_as = sizeof(T) == 8 ? Scalar::f64 : Scalar::f32;

template <class T>
Var<T> as_real(Place result) {
  static_assert(Real<T>, "knap: this function takes a float or a double; write cast<float>(v)");
  return Var<T>(Adopt(copy(result, scalar<T>)));
}

template <class A, class... B>
auto elementary(MathFunction which, Here here, const A& a, const B&... b) {
  at(here);
  if constexpr ((VecOperand<A> || ... || VecOperand<B>)) {
    return by_element([=](const auto&... x) { return elementary(which, here, x...); }, a, b...);
  } else {
    using T = typename Common<A, std::tuple_element_t<0, std::tuple<B..., A>>>::type;
    constexpr Scalar type = computed_as<T>;
    return as_real<T>(
        call_math(which, type, {copy(place_of(a), type), copy(place_of(b), type)...})[0]);
  }
}

}  // namespace detail

#define KNAP_DETAIL_FUNCTION(name)                                          \
  template <detail::Operand T>                                              \
  auto name(const Var<T>& x, detail::Here here = detail::Here::current()) { \
    return detail::elementary(detail::MathFunction::name, here, x);         \
  }
/// `rsqrt(x)` is `1 / sqrt(x)`, and `round` takes ties away from zero.
KNAP_DETAIL_UNARY_FUNCTIONS(KNAP_DETAIL_FUNCTION)
#undef KNAP_DETAIL_FUNCTION

#define KNAP_DETAIL_FUNCTION(name)                                     \
  template <detail::Operand A, detail::Operand B>                      \
    requires detail::AnySymbolic<A, B>                                 \
  auto name(A a, B b, detail::Here here = detail::Here::current()) {   \
    return detail::elementary(detail::MathFunction::name, here, a, b); \
  }
/// These compute in the type of `a + b`.
KNAP_DETAIL_BINARY_FUNCTIONS(KNAP_DETAIL_FUNCTION)
#undef KNAP_DETAIL_FUNCTION

/// The mantissa, from 0.5 to below 1 in size. For zero, infinity and NaN it is `x`, and the
/// exponent is 0.
template <detail::Real T>
Var<T> frexp(const Var<T>& x, Var<int>* exponent, detail::Here here = detail::Here::current()) {
  using namespace detail;
  at(here);
  const Places parts =
      call_math(MathFunction::frexp, computed_as<T>, {copy(place_of(x), computed_as<T>)});
  assign(exponent->knap_place(), parts[1]);
  return as_real<T>(parts[0]);
}

/// `x * 2^power`, rounded once.
template <detail::ScalarOperand X, detail::ScalarOperand Power>
  requires detail::AnySymbolic<X, Power>
auto ldexp(X x, Power power, detail::Here here = detail::Here::current()) {
  using namespace detail;
  constexpr Scalar type = computed_as<Held<X>>;
  const Var<int> exponent(power, here);
  return as_real<Held<X>>(
      call_math(MathFunction::ldexp, type, {copy(place_of(x), type), place_of(exponent)})[0]);
}

}  // namespace knap
