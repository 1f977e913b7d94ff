// Arithmetic on whole arrays, as in `sum(a * b + 1)`. The operators `+ - * / % & | ^ << >> && || !
// ~`, the comparisons and the functions below take a `Buffer`, `Span` or `Lazy`, and return a
// `Lazy`. They run nothing, so an array call fuses a whole expression into its kernel.
//
// `a += b` and its like are `copy(a + b, a)`, on the main stream.
//
// Each element is computed as it would be in a kernel, with the same types. Any operand but one may
// be a host value, which becomes an argument of the kernel, so a new value compiles nothing.
//
// Shapes broadcast as in NumPy. They are aligned at their last dimensions, and an extent that is 1
// or missing is repeated to match the other. Any other difference throws.
#pragma once

#include "knap/control.hpp"
#include "knap/detail/expression.hpp"
#include "knap/elementary.hpp"
#include "knap/math.hpp"

namespace knap {

/// Each element converted to `T`.
template <class T, detail::ArrayOperand A>
auto cast(const A& a, detail::Caller here = {}) {
  return detail::expression([](const auto& x) { return cast<T>(x); }, here, a);
}

/// `yes` where `conditions` is true or not zero, and `no` elsewhere. Both are computed.
template <detail::ArrayOperand Conditions, detail::ExpressionOperand Yes,
          detail::ExpressionOperand No>
auto select(const Conditions& conditions, const Yes& yes, const No& no, detail::Caller here = {}) {
  using namespace detail;
  using Arm = typename FirstElement<Yes, No>::type;
  using A = typename Passed<Yes, Arm>::type;
  using B = typename Passed<No, Arm>::type;
  const auto choose = [](const auto&... each) { return knap::select(each...); };
  using Choose = std::remove_const_t<decltype(choose)>;
  return apply_to_arrays<Choose, Expression<Choose, Conditions, Yes, No>::rank,
                         ElementOf<Conditions>, A, B>(
      {erased(conditions), as_array<A>(yes), as_array<B>(no)}, here);
}

// Math functions. These are those of math.hpp, elementary.hpp and complex.hpp.

#define KNAP_DETAIL_OF_ONE(name)                                               \
  template <detail::ArrayOperand A>                                            \
  auto name(const A& a, detail::Caller here = {}) {                            \
    return detail::expression([](const auto& x) { return name(x); }, here, a); \
  }
#define KNAP_DETAIL_OF_TWO(name)                                                        \
  template <class A, class B>                                                           \
    requires detail::ArrayOperands<A, B>                                                \
  auto name(const A& a, const B& b, detail::Caller here = {}) {                         \
    return detail::expression([](const auto&... x) { return name(x...); }, here, a, b); \
  }
#define KNAP_DETAIL_OF_THREE(name)                                                         \
  template <class A, class B, class C>                                                     \
    requires detail::ArrayOperands<A, B, C>                                                \
  auto name(const A& a, const B& b, const C& c, detail::Caller here = {}) {                \
    return detail::expression([](const auto&... x) { return name(x...); }, here, a, b, c); \
  }

/// Applies the function of this name to each element.
/// @{
// clang-format off
KNAP_DETAIL_OF_ONE(abs) KNAP_DETAIL_OF_ONE(fabs) KNAP_DETAIL_OF_ONE(sqrt) KNAP_DETAIL_OF_ONE(rsqrt)
KNAP_DETAIL_OF_ONE(cbrt) KNAP_DETAIL_OF_ONE(floor) KNAP_DETAIL_OF_ONE(ceil) KNAP_DETAIL_OF_ONE(trunc)
KNAP_DETAIL_OF_ONE(rint) KNAP_DETAIL_OF_ONE(nearbyint) KNAP_DETAIL_OF_ONE(round)
KNAP_DETAIL_OF_ONE(exp) KNAP_DETAIL_OF_ONE(exp2) KNAP_DETAIL_OF_ONE(expm1)
KNAP_DETAIL_OF_ONE(log) KNAP_DETAIL_OF_ONE(log2) KNAP_DETAIL_OF_ONE(log10) KNAP_DETAIL_OF_ONE(log1p)
KNAP_DETAIL_OF_ONE(sin) KNAP_DETAIL_OF_ONE(cos) KNAP_DETAIL_OF_ONE(tan)
KNAP_DETAIL_OF_ONE(asin) KNAP_DETAIL_OF_ONE(acos) KNAP_DETAIL_OF_ONE(atan)
KNAP_DETAIL_OF_ONE(sinh) KNAP_DETAIL_OF_ONE(cosh) KNAP_DETAIL_OF_ONE(tanh)
KNAP_DETAIL_OF_ONE(asinh) KNAP_DETAIL_OF_ONE(acosh) KNAP_DETAIL_OF_ONE(atanh)
KNAP_DETAIL_OF_ONE(erf) KNAP_DETAIL_OF_ONE(erfc) KNAP_DETAIL_OF_ONE(lgamma) KNAP_DETAIL_OF_ONE(tgamma)
KNAP_DETAIL_OF_ONE(isnan) KNAP_DETAIL_OF_ONE(isinf) KNAP_DETAIL_OF_ONE(isfinite)
KNAP_DETAIL_OF_ONE(signbit) KNAP_DETAIL_OF_ONE(popcount)
KNAP_DETAIL_OF_ONE(length) KNAP_DETAIL_OF_ONE(normalize)
KNAP_DETAIL_OF_ONE(real) KNAP_DETAIL_OF_ONE(imag) KNAP_DETAIL_OF_ONE(conj) KNAP_DETAIL_OF_ONE(norm)
KNAP_DETAIL_OF_ONE(arg)
KNAP_DETAIL_OF_TWO(fmin) KNAP_DETAIL_OF_TWO(fmax) KNAP_DETAIL_OF_TWO(min) KNAP_DETAIL_OF_TWO(max)
KNAP_DETAIL_OF_TWO(pow) KNAP_DETAIL_OF_TWO(atan2) KNAP_DETAIL_OF_TWO(hypot) KNAP_DETAIL_OF_TWO(fmod)
KNAP_DETAIL_OF_TWO(remainder) KNAP_DETAIL_OF_TWO(copysign)
KNAP_DETAIL_OF_THREE(clamp) KNAP_DETAIL_OF_THREE(fma) KNAP_DETAIL_OF_THREE(lerp)
// clang-format on
/// @}

#undef KNAP_DETAIL_OF_ONE
#undef KNAP_DETAIL_OF_TWO
#undef KNAP_DETAIL_OF_THREE

    /// The dot product of each pair of vectors. For two arrays of numbers, write `sum(a * b)`.
    template <class A, class B>
  requires detail::VectorArrayOperands<A, B>
auto dot(const A& a, const B& b, detail::Caller here = {}) {
  return detail::expression([](const auto&... x) { return dot(x...); }, here, a, b);
}

/// The cross product of each pair of vectors.
template <class A, class B>
  requires detail::VectorArrayOperands<A, B>
auto cross(const A& a, const B& b, detail::Caller here = {}) {
  return detail::expression([](const auto&... x) { return cross(x...); }, here, a, b);
}

// These only turn mistakes into advice.
#define KNAP_DETAIL_NEEDS_PULL(op)                                 \
  template <detail::OnHost A>                                      \
    requires(!detail::PullArray<A>)                                \
  void operator op(const A&, detail::Ignored) KNAP_DETAIL_MISTAKE( \
      "a filter, concat or scatter cannot be an operand; evaluate it, or use transform")
KNAP_DETAIL_NEEDS_PULL(+);
KNAP_DETAIL_NEEDS_PULL(-);
KNAP_DETAIL_NEEDS_PULL(*);
KNAP_DETAIL_NEEDS_PULL(/);
#undef KNAP_DETAIL_NEEDS_PULL

}  // namespace knap
