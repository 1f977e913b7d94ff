// The typed layer between knap/workgroup.hpp and the type-erased calls of library.hpp.
#pragma once

#include "knap/array_types.hpp"

namespace knap::detail {

/// Erases the type of `a`, and converts its elements to `T`.
template <class T, class A>
KernelArray with_element_type(const A& a, SourceLocation here) {
  return regrouped({erased(a)}, 0, layout_of<T>(), here);
}

/// Converts a host value or a `Var` to `T`, and returns the result's scalars.
template <class T, class V>
Scalars converted_scalars(const V& value, SourceLocation here) {
  at(here);
  if constexpr (requires {
                  requires Symbolic<V> &&
                               std::same_as<typename NumericTraits<Held<V>>::template With<float>,
                                            typename NumericTraits<T>::template With<float>>;
                }) {
    Scalars scalars = scalars_of(value);
    for (ScalarRef& ref : scalars) ref = copy(ref, scalar<typename NumericTraits<T>::Component>);
    return scalars;
  } else if constexpr (Symbolic<V>) {
    return scalars_of(Var<T>(value, here));
  } else {
    return scalars_of(host_cast<T>(value));
  }
}

/// Reduces `a` with an accumulator of type `T`. `start` may be empty.
template <class T, class A, class Op>
Var<T> reduce_in_scope(ExecutionScope scope, const A& a, const Scalars& start, Op& op,
                       SourceLocation here) {
  return adopt<T>(reduce_array(scope, with_element_type<T>(a, here), start, operator_on<T>(op)));
}

/// Scans `a` with an accumulator of type `T`. The scan is inclusive if `start` is empty.
template <class T, class A, class Op>
Pull<T> scan_in_scope(ExecutionScope scope, const A& a, const Scalars& start, Op& op,
                      SourceLocation here) {
  return Pull<T>(scan_array(scope, with_element_type<T>(a, here), start, operator_on<T>(op)), here);
}

}  // namespace knap::detail
