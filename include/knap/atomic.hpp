// Atomic operations on an element of a view, as in `atomic_add(x[i], 1)`. The element is a 32- or
// 64-bit integer or float. Each operation except `atomic_store` returns the element's old value.
// The arithmetic and bitwise ones also take a `Vec`, whose elements they update one by one.
//
// Atomics are relaxed and device-wide unless you pass a `std::memory_order` and a `Scope`. Each
// throws an `Error` during tracing if `element` is a variable and not an element of a view. Note
// that `auto e = x[i]` makes a variable, while `auto& e = x[i]` refers to the element.
#pragma once

#include <atomic>

#include "knap/detail/atomic.hpp"
#include "knap/scope.hpp"
#include "knap/var.hpp"

namespace knap {

/// Adds `value` to the element.
template <class T>
Var<T> atomic_add(Var<T>& element, detail::VarArgument<T> value,
                  std::memory_order order = std::memory_order_relaxed, Scope scope = Scope::device,
                  detail::Caller here = {});

/// Subtracts `value` from the element.
template <class T>
Var<T> atomic_sub(Var<T>& element, detail::VarArgument<T> value,
                  std::memory_order order = std::memory_order_relaxed, Scope scope = Scope::device,
                  detail::Caller here = {});

/// Stores the smaller of the element and `value`.
template <class T>
Var<T> atomic_min(Var<T>& element, detail::VarArgument<T> value,
                  std::memory_order order = std::memory_order_relaxed, Scope scope = Scope::device,
                  detail::Caller here = {});

/// Stores the larger of the element and `value`.
template <class T>
Var<T> atomic_max(Var<T>& element, detail::VarArgument<T> value,
                  std::memory_order order = std::memory_order_relaxed, Scope scope = Scope::device,
                  detail::Caller here = {});

/// `element &= value`, for integers.
template <class T>
Var<T> atomic_and(Var<T>& element, detail::VarArgument<T> value,
                  std::memory_order order = std::memory_order_relaxed, Scope scope = Scope::device,
                  detail::Caller here = {});

/// `element |= value`, for integers.
template <class T>
Var<T> atomic_or(Var<T>& element, detail::VarArgument<T> value,
                 std::memory_order order = std::memory_order_relaxed, Scope scope = Scope::device,
                 detail::Caller here = {});

/// `element ^= value`, for integers.
template <class T>
Var<T> atomic_xor(Var<T>& element, detail::VarArgument<T> value,
                  std::memory_order order = std::memory_order_relaxed, Scope scope = Scope::device,
                  detail::Caller here = {});

/// Stores `value`.
template <class T>
Var<T> atomic_exchange(Var<T>& element, detail::VarArgument<T> value,
                       std::memory_order order = std::memory_order_relaxed,
                       Scope scope = Scope::device, detail::Caller here = {});

/// Stores `desired` if the element has the same bits as `expected`.
template <class T>
Var<T> atomic_compare_exchange(Var<T>& element, detail::VarArgument<T> expected,
                               detail::VarArgument<T> desired,
                               std::memory_order order = std::memory_order_relaxed,
                               Scope scope = Scope::device, detail::Caller here = {});

/// Reads an element that other work-items may be changing. Throws if `order` is `release` or
/// `acq_rel`.
template <class T>
Var<T> atomic_load(const Var<T>& element, std::memory_order order = std::memory_order_relaxed,
                   Scope scope = Scope::device, detail::Caller here = {});

/// Writes an element that other work-items may be reading. Throws if `order` is `consume`,
/// `acquire` or `acq_rel`.
template <class T>
void atomic_store(Var<T>& element, detail::VarArgument<T> value,
                  std::memory_order order = std::memory_order_relaxed, Scope scope = Scope::device,
                  detail::Caller here = {});

// Implementation. Nothing below this line is part of the interface.

#define KNAP_DETAIL_MISTAKEN_ATOMIC(name)                                                      \
  template <class T>                                                                           \
  void name(const Var<T>&, detail::VarArgument<T>) KNAP_DETAIL_MISTAKE(KNAP_DETAIL_READ_ONLY); \
  template <class T>                                                                           \
  void name(Var<T>*, detail::Ignored)                                                          \
      KNAP_DETAIL_MISTAKE("drop the &, and write " #name "(x[i], value)");
KNAP_DETAIL_MISTAKEN_ATOMIC(atomic_add)
KNAP_DETAIL_MISTAKEN_ATOMIC(atomic_sub)
KNAP_DETAIL_MISTAKEN_ATOMIC(atomic_min)
KNAP_DETAIL_MISTAKEN_ATOMIC(atomic_max)
#undef KNAP_DETAIL_MISTAKEN_ATOMIC

template <class T>
Var<T> atomic_add(Var<T>& element, detail::VarArgument<T> value, std::memory_order order,
                  Scope scope, detail::Caller here) {
  return detail::atomic_update<detail::Atomic::add, T>(element, value, order, scope, here);
}

template <class T>
Var<T> atomic_sub(Var<T>& element, detail::VarArgument<T> value, std::memory_order order,
                  Scope scope, detail::Caller here) {
  return detail::atomic_update<detail::Atomic::add, T>(element, -value, order, scope, here);
}

template <class T>
Var<T> atomic_min(Var<T>& element, detail::VarArgument<T> value, std::memory_order order,
                  Scope scope, detail::Caller here) {
  return detail::atomic_update<detail::Atomic::min, T>(element, value, order, scope, here);
}

template <class T>
Var<T> atomic_max(Var<T>& element, detail::VarArgument<T> value, std::memory_order order,
                  Scope scope, detail::Caller here) {
  return detail::atomic_update<detail::Atomic::max, T>(element, value, order, scope, here);
}

template <class T>
Var<T> atomic_and(Var<T>& element, detail::VarArgument<T> value, std::memory_order order,
                  Scope scope, detail::Caller here) {
  return detail::atomic_update<detail::Atomic::bit_and, T>(element, value, order, scope, here);
}

template <class T>
Var<T> atomic_or(Var<T>& element, detail::VarArgument<T> value, std::memory_order order,
                 Scope scope, detail::Caller here) {
  return detail::atomic_update<detail::Atomic::bit_or, T>(element, value, order, scope, here);
}

template <class T>
Var<T> atomic_xor(Var<T>& element, detail::VarArgument<T> value, std::memory_order order,
                  Scope scope, detail::Caller here) {
  return detail::atomic_update<detail::Atomic::bit_xor, T>(element, value, order, scope, here);
}

template <class T>
Var<T> atomic_exchange(Var<T>& element, detail::VarArgument<T> value, std::memory_order order,
                       Scope scope, detail::Caller here) {
  using namespace detail;
  return Var<T>(
      Adopt(atomic_on<Atomic::exchange>(element, {value.knap_ref()}, order, scope, here)));
}

template <class T>
Var<T> atomic_compare_exchange(Var<T>& element, detail::VarArgument<T> expected,
                               detail::VarArgument<T> desired, std::memory_order order, Scope scope,
                               detail::Caller here) {
  using namespace detail;
  return Var<T>(Adopt(atomic_on<Atomic::compare_exchange>(
      element, {expected.knap_ref(), desired.knap_ref()}, order, scope, here)));
}

template <class T>
Var<T> atomic_load(const Var<T>& element, std::memory_order order, Scope scope,
                   detail::Caller here) {
  using namespace detail;
  return Var<T>(Adopt(atomic_on<Atomic::load>(element, {}, order, scope, here)));
}

template <class T>
void atomic_store(Var<T>& element, detail::VarArgument<T> value, std::memory_order order,
                  Scope scope, detail::Caller here) {
  detail::atomic_on<detail::Atomic::store>(element, {value.knap_ref()}, order, scope, here);
}

}  // namespace knap
