// Checks the types of an atomic operation, and records the operation.
#pragma once

#include <atomic>

#include "knap/scope.hpp"
#include "knap/var.hpp"

namespace knap::detail {

template <Atomic Kind, class T>
ScalarRef atomic_on(const Var<T>& element, std::initializer_list<ScalarRef> operands,
                    std::memory_order order, Scope scope, SourceLocation here) {
  static_assert(Number<T> && sizeof(T) >= 4, "knap: atomics take 32- and 64-bit numbers");
  static_assert(Kind < Atomic::bit_and || std::integral<T>, "knap: this atomic takes integers");
  at(here);
  return atomic(Kind, element.knap_ref(), operands, order, scope);
}

}  // namespace knap::detail
