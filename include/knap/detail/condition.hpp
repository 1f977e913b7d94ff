// The conditions of branches, and the short-circuit evaluation of `&&` and `||`.
#pragma once

#include "knap/detail/operators.hpp"

namespace knap::detail {

/// A parameter that takes any number, as a `Var` or a host value. Every value but zero is true.
struct Condition {
  template <ScalarOperand V>
  Condition(V value, Caller here = {}) : location(here) {
    at(here);
    ref = copy(ref_of(value), Scalar::boolean);
  }
  template <VecOperand V>
  Condition(const V&)
      KNAP_DETAIL_MISTAKE("a condition is one bool; write any(v) or all(v) for a vector");

  ScalarRef ref;
  SourceLocation location;
};

/// The left operand of `&&` (if `Wanted` is true) or `||`. C++ performs this conversion before it
/// evaluates the right operand, so the right operand is recorded inside the branch that opens here.
template <bool Wanted>
struct ShortCircuit {
  template <ScalarOperand V>
  ShortCircuit(V value, Caller here = {})
      : result(begin_short_circuit(Condition(value, here).ref, Wanted)) {}

  /// Closes the branch, and returns the value of the whole expression.
  template <class V>
  ScalarRef finish(const V& right) const {
    return end_short_circuit(result, ref_of(right), Wanted);
  }

  ScalarRef result;
};

/// A `ShortCircuit` that accepts only a `Var`, for use when the right operand is a host value.
template <bool Wanted>
struct SymbolicShortCircuit : ShortCircuit<Wanted> {
  template <class T>
  SymbolicShortCircuit(const Var<T>& value, Caller here = {}) : ShortCircuit<Wanted>(value, here) {}
};

}  // namespace knap::detail
