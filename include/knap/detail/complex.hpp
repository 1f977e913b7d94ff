// What knap/complex.hpp needs: the layout of a complex number, its functions and its mixed
// operators.
#pragma once

#include <complex>

#include "knap/detail/aggregate.hpp"

namespace knap {
namespace detail {

template <std::floating_point T>
struct Members<std::complex<T>> {
  static void each(const std::complex<T>& value, auto&& visit) {
    for (const T& part : reinterpret_cast<const T(&)[2]>(value)) visit(part);
  }
};

/// An operand that is a `std::complex<T>` or the `Var` of one.
template <class T>
struct ComplexOperand {
  template <class V>
    requires std::same_as<Held<V>, std::complex<T>>
  ComplexOperand(V given, Caller here = {}) : value(given, here) {}
  Var<std::complex<T>> value;
};

enum class ComplexFunction : uint8_t { exp, log, sqrt, sin, cos, pow, quotient };

/// Calls a function of src/library/math. The arguments are real and imaginary parts, whose `type`
/// is f32 or f64.
Scalars call_complex(ComplexFunction which, Scalar type, const Scalars& arguments);

template <class T, class... Others>
Var<std::complex<T>> complex_function(ComplexFunction which, SourceLocation here,
                                      const Var<std::complex<T>>& z, const Others&... others) {
  at(here);
  return Var<std::complex<T>>(
      Adopt(call_complex(which, scalar<T>, joined({scalars_of(z), scalars_of(others)...}))));
}

}  // namespace detail

// Arithmetic between a real `Var` and a complex host constant, such as `1if`.
#define KNAP_DETAIL_MIXED(op)                                            \
  template <std::floating_point T>                                       \
  Var<std::complex<T>> operator op(const Var<T>& a, std::complex<T> b) { \
    return a op Var<std::complex<T>>(b);                                 \
  }                                                                      \
  template <std::floating_point T>                                       \
  Var<std::complex<T>> operator op(std::complex<T> a, const Var<T>& b) { \
    return Var<std::complex<T>>(a) op b;                                 \
  }
KNAP_DETAIL_MIXED(+)
KNAP_DETAIL_MIXED(-)
KNAP_DETAIL_MIXED(*)
KNAP_DETAIL_MIXED(/)
#undef KNAP_DETAIL_MIXED

}  // namespace knap
