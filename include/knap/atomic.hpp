// Atomic operations on an element of a view, of a 32- or 64-bit integer or float type. Those that
// change it return its old value. All are relaxed unless given an order.
#pragma once

#include <atomic>

#include "knap/scope.hpp"
#include "knap/var.hpp"

namespace knap {
namespace detail {

template <Atomic Kind, class T>
ScalarRef atomic_on(const Var<T>& element, std::initializer_list<ScalarRef> operands,
                    std::memory_order order, Scope scope, SourceLocation here) {
  static_assert(Number<T> && sizeof(T) >= 4, "knap: atomics take 32- and 64-bit numbers");
  static_assert(Kind < Atomic::bit_and || std::integral<T>, "knap: this atomic takes integers");
  at(here);
  return atomic(Kind, element.knap_ref(), operands, order, scope);
}

}  // namespace detail

#define KNAP_DETAIL_ATOMIC(name, kind, operand)                                                 \
  template <class T>                                                                            \
  Var<T> name(Var<T>& element, detail::Given<T> value,                                          \
              std::memory_order order = std::memory_order_relaxed, Scope scope = Scope::device, \
              detail::SourceLocation here = detail::SourceLocation::current()) {                \
    return Var<T>(detail::Adopt(detail::atomic_on<detail::Atomic::kind>(                        \
        element, {(operand).knap_ref()}, order, scope, here)));                                 \
  }
/// Each takes `(element, value[, order[, scope]])`. The three on bits are for integers.
KNAP_DETAIL_ATOMIC(atomic_add, add, value)
KNAP_DETAIL_ATOMIC(atomic_sub, add, -value)
KNAP_DETAIL_ATOMIC(atomic_min, min, value)
KNAP_DETAIL_ATOMIC(atomic_max, max, value)
KNAP_DETAIL_ATOMIC(atomic_and, bit_and, value)
KNAP_DETAIL_ATOMIC(atomic_or, bit_or, value)
KNAP_DETAIL_ATOMIC(atomic_xor, bit_xor, value)
KNAP_DETAIL_ATOMIC(atomic_exchange, exchange, value)
#undef KNAP_DETAIL_ATOMIC

/// Stores `desired` if the element has the same bits as `expected`.
template <class T>
Var<T> atomic_compare_exchange(Var<T>& element, detail::Given<T> expected, detail::Given<T> desired,
                               std::memory_order order = std::memory_order_relaxed,
                               Scope scope = Scope::device,
                               detail::SourceLocation here = detail::SourceLocation::current()) {
  return Var<T>(detail::Adopt(detail::atomic_on<detail::Atomic::compare_exchange>(
      element, {expected.knap_ref(), desired.knap_ref()}, order, scope, here)));
}

/// Reads an element that other items may be changing.
template <class T>
Var<T> atomic_load(const Var<T>& element, std::memory_order order = std::memory_order_relaxed,
                   Scope scope = Scope::device,
                   detail::SourceLocation here = detail::SourceLocation::current()) {
  return Var<T>(
      detail::Adopt(detail::atomic_on<detail::Atomic::load>(element, {}, order, scope, here)));
}

/// Writes an element that other items may be reading.
template <class T>
void atomic_store(Var<T>& element, detail::Given<T> value,
                  std::memory_order order = std::memory_order_relaxed, Scope scope = Scope::device,
                  detail::SourceLocation here = detail::SourceLocation::current()) {
  detail::atomic_on<detail::Atomic::store>(element, {value.knap_ref()}, order, scope, here);
}

}  // namespace knap
