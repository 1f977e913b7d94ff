// The type-erased interface to knap/diff.hpp, which src/library/diff implements.
#pragma once

#include "knap/detail/apply.hpp"

namespace knap::detail {

/// A function's results, and the derivatives that were asked for.
struct Differentiated {
  Scalars results;
  Scalars derivatives;
};

Differentiated push_forward(const Apply& f, const Scalars& arguments, const Scalars& tangents);
Differentiated pull_back(const Apply& f, const Scalars& arguments, const Scalars& cotangents);
Scalars detached(const Scalars& value);

/// The scalars of a `Var` or a host value, as those of `Var<T>`.
template <class T, class V>
Scalars scalars_at(const V& value, SourceLocation here) {
  at(here);
  return scalars_as<T>(value);
}

template <class X>
using PointOf = typename ElementFor<std::remove_cvref_t<X>>::type;

template <class F, class X>
using ValueAt = ResultOf<F, PointOf<X>>;

/// Says whether to go on, so that a mistake gives no second error.
template <class Value>
consteval bool is_one_float() {
  static_assert(holds<Real<Value>>,
                "knap: a gradient is of a function that returns one float; use vjp for any other");
  return Real<Value>;
}

template <class F, class X>
Apply erased_function(F& f) {
  return applier<ValueAt<F, X>, PointOf<X>>(std::ref(f));
}

}  // namespace knap::detail
