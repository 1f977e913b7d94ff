// Derivatives inside a kernel. docs/gradients.md has the conventions at kinks.
//
// Each call takes a function `f` of one argument, which may be a number, a vector, a matrix, a
// struct or a tuple. What `f` captures is held constant. It may branch, loop, call `Function`s, and
// use `Local` arrays that it declares. The calls nest, which gives higher derivatives. Members that
// are not floats have a derivative of 0.
//
// A call throws, at the line in `f`, if something there cannot be differentiated. It also throws if
// `f` does not use its argument, or if the argument or the result has no floats.
//
// `knap/knap.hpp` does not include this header.
#pragma once

#include "knap/detail/diff.hpp"
#include "knap/function.hpp"

namespace knap {

/// Forward mode: `f(x)`, and how fast it changes as `x` moves along `tangent`.
template <class F, class X, class Tangent>
auto jvp(F f, const X& x, const Tangent& tangent, detail::Caller here = {}) {
  using namespace detail;
  const auto [value, slope] =
      push_forward(erased_function<F, X>(f), scalars_at<PointOf<X>>(x, here),
                   scalars_at<PointOf<X>>(tangent, here));
  return std::pair(adopt<ValueAt<F, X>>(value), adopt<ValueAt<F, X>>(slope));
}

/// Reverse mode: `f(x)`, and the gradient in `x` of its dot product with `cotangent`.
template <class F, class X, class Cotangent>
auto vjp(F f, const X& x, const Cotangent& cotangent, detail::Caller here = {}) {
  using namespace detail;
  const auto [value, slope] = pull_back(erased_function<F, X>(f), scalars_at<PointOf<X>>(x, here),
                                        scalars_at<ValueAt<F, X>>(cotangent, here));
  return std::pair(adopt<ValueAt<F, X>>(value), adopt<PointOf<X>>(slope));
}

/// `f(x)`, which is one float, and its gradient, which has the type of `x`.
template <class F, class X>
auto value_and_grad(F f, const X& x, detail::Caller here = {}) {
  using Value = detail::ValueAt<F, X>;
  if constexpr (detail::is_one_float<Value>()) return knap::vjp(std::move(f), x, Value(1), here);
}

/// The gradient alone.
template <class F, class X>
auto grad(F f, const X& x, detail::Caller here = {}) {
  if constexpr (detail::is_one_float<detail::ValueAt<F, X>>())
    return knap::value_and_grad(std::move(f), x, here).second;
}

/// The same value, which derivatives treat as a constant.
template <class T>
Var<T> detach(const Var<T>& value, detail::Caller here = {}) {
  detail::at(here);
  return detail::adopt<T>(detail::detached(detail::scalars_of(value)));
}

}  // namespace knap
