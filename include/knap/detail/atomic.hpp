// Checks the types of an atomic operation, and records the operation.
#pragma once

#include <atomic>

#include "knap/aggregates.hpp"
#include "knap/scope.hpp"

namespace knap::detail {

template <Atomic Kind, class T>
ScalarRef atomic_on(const Var<T>& element, std::initializer_list<ScalarRef> operands,
                    std::memory_order order, Scope scope, SourceLocation here) {
  static_assert(Number<T> && sizeof(T) >= 4, "knap: atomics take 32- and 64-bit numbers");
  static_assert(Kind < Atomic::bit_and || std::integral<T>, "knap: this atomic takes integers");
  at(here);
  return atomic(Kind, element.knap_ref(), operands, order, scope);
}

/// An arithmetic atomic on a number, or on each element of a vector in turn.
template <Atomic Kind, class T>
Var<T> atomic_update(const Var<T>& element, const Var<T>& value, std::memory_order order,
                     Scope scope, SourceLocation here) {
  if constexpr (VecOperand<T>) {
    return by_element(
        [&](const auto& x, const auto& y) { return atomic_update<Kind>(x, y, order, scope, here); },
        element, value);
  } else {
    return Var<T>(Adopt(atomic_on<Kind>(element, {value.knap_ref()}, order, scope, here)));
  }
}

}  // namespace knap::detail
