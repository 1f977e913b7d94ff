// Advice for a `Var` that is passed to code which runs on the host. No valid program calls anything
// that is declared here.
#pragma once

#include <iosfwd>

#include "knap/detail/advice.hpp"
#include "knap/detail/promotion.hpp"

namespace knap::detail {

/// Takes any `Var` through a conversion, so that every real overload is a better match.
struct AnyVar {
  template <Symbolic V>
  AnyVar(const V&);
};

#define KNAP_DETAIL_MISTAKEN_MATH(name, advice)                                             \
  double name(::knap::detail::AnyVar) KNAP_DETAIL_MISTAKE(advice);                          \
  double name(::knap::detail::AnyVar, ::knap::detail::Ignored) KNAP_DETAIL_MISTAKE(advice); \
  double name(double, ::knap::detail::AnyVar) KNAP_DETAIL_MISTAKE(advice);                  \
  double name(::knap::detail::AnyVar, ::knap::detail::Ignored, ::knap::detail::Ignored)     \
      KNAP_DETAIL_MISTAKE(advice);

// clang-format off
#define KNAP_DETAIL_EACH_MATH_NAME(X)                                                        \
  X(acos) X(acosh) X(asin) X(asinh) X(atan) X(atan2) X(atanh) X(cbrt) X(ceil) X(copysign)    \
  X(cos) X(cosh) X(erf) X(erfc) X(exp) X(exp2) X(expm1) X(fabs) X(floor) X(fma) X(fmax)      \
  X(fmin) X(fmod) X(frexp) X(hypot) X(ldexp) X(lgamma) X(log) X(log10) X(log1p) X(log2)      \
  X(nearbyint) X(pow) X(remainder) X(rint) X(round) X(sin) X(sinh) X(sqrt) X(tan) X(tanh)    \
  X(tgamma) X(trunc)
// clang-format on

#define KNAP_DETAIL_WITH_SUFFIX(name) \
  KNAP_DETAIL_MISTAKEN_MATH(name##f, "drop the f, and write " #name "(...) for a Var")
#define KNAP_DETAIL_WITH_STD(name) \
  KNAP_DETAIL_MISTAKEN_MATH(name, "drop the std::, and write " #name "(...) for a Var")
#define KNAP_DETAIL_MISTAKEN_PRINTF                         \
  template <class... V>                                     \
    requires(::knap::detail::Symbolic<V> || ...)            \
  int printf(const char*, const V&...) KNAP_DETAIL_MISTAKE( \
      "printf runs on the host, where a Var has no value; write print(\"{}\", v)");
#define KNAP_DETAIL_MISTAKEN_UPDATE(op)                                                 \
  template <HostNumber N>                                                               \
  N& operator op(N&, AnyVar) KNAP_DETAIL_MISTAKE(                                       \
      "a C++ variable cannot take a value from the device; declare it as a Var, as in " \
      "Var<float> total");

// Argument-dependent lookup finds these, since the bases of a `Var` are in this namespace.
KNAP_DETAIL_EACH_MATH_NAME(KNAP_DETAIL_WITH_SUFFIX)

KNAP_DETAIL_MISTAKEN_PRINTF
KNAP_DETAIL_MISTAKEN_UPDATE(+=)
KNAP_DETAIL_MISTAKEN_UPDATE(-=)
KNAP_DETAIL_MISTAKEN_UPDATE(*=)
KNAP_DETAIL_MISTAKEN_UPDATE(/=)
KNAP_DETAIL_MISTAKEN_UPDATE(&=)
KNAP_DETAIL_MISTAKEN_UPDATE(|=)
KNAP_DETAIL_MISTAKEN_UPDATE(^=)

std::ostream& operator<<(std::ostream&, AnyVar) KNAP_DETAIL_MISTAKE(
    "a Var has no value on the host; in a kernel write print(\"{}\", v), and on the host get an "
    "element with read(i)");

}  // namespace knap::detail

// A qualified call finds only what is in its namespace, so this advice has to be there.
namespace std {
KNAP_DETAIL_EACH_MATH_NAME(KNAP_DETAIL_WITH_STD)
KNAP_DETAIL_WITH_STD(abs)
KNAP_DETAIL_WITH_STD(clamp)
KNAP_DETAIL_WITH_STD(isfinite)
KNAP_DETAIL_WITH_STD(isinf)
KNAP_DETAIL_WITH_STD(isnan)
KNAP_DETAIL_WITH_STD(lerp)
KNAP_DETAIL_WITH_STD(max)
KNAP_DETAIL_WITH_STD(min)
KNAP_DETAIL_WITH_STD(popcount)
KNAP_DETAIL_WITH_STD(signbit)
KNAP_DETAIL_MISTAKEN_PRINTF
}  // namespace std

#undef KNAP_DETAIL_MISTAKEN_MATH
#undef KNAP_DETAIL_EACH_MATH_NAME
#undef KNAP_DETAIL_WITH_SUFFIX
#undef KNAP_DETAIL_WITH_STD
#undef KNAP_DETAIL_MISTAKEN_PRINTF
#undef KNAP_DETAIL_MISTAKEN_UPDATE
