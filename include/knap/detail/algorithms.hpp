// The typed layer between knap/algorithms.hpp and the type-erased calls of library.hpp.
#pragma once

#include <limits>

#include "knap/arrays.hpp"

namespace knap::detail {

/// Erases the type of `out`, a span or a `zip` of spans, after checking that `T`s can be written
/// to it.
template <class T, OnHost Out>
HostArray destination(const Out& out) {
  check_conversion<ElementOf<Out>, T>();
  if constexpr (requires { out.knap_span(); }) {
    static_assert(std::convertible_to<const Out&, Span<ElementOf<Out>, KindOf<Out>::rank>>,
                  "knap: this span is read-only");
  }
  return erased(out);
}

/// Reduces `a` with an accumulator of type `T`, into `out` or, if `out` is null, a new array.
template <class T, class A, class Op, class First>
UntypedSpan fold(const A& a, const First& first, Op& op, const HostArray& out,
                 CallOptions options) {
  const T start = host_cast<T>(first);
  return reduce_array(erased(a), {&start, may_repeat<Op>(start)}, operator_on<T>(op), out, options);
}

/// Like `fold`, for each row. A new array has elements of type `Result`.
template <class T, class Result, class A, class Op, class First>
UntypedSpan fold_rows(const A& a, const First& first, Op& op, const HostArray& out,
                      CallOptions options) {
  const T start = host_cast<T>(first);
  return reduce_array_rows(erased(a), {&start, may_repeat<Op>(start)}, operator_on<T>(op),
                           layout_of<Result>(), out, options);
}

/// Waits for the device, and downloads a span of one element.
template <class T>
T only_element(UntypedSpan span, SourceLocation here) {
  T value;
  download(span, layout_of<T>(), &value, here);
  return value;
}

/// The highest value of `T` if `upper` is true, or else the lowest. For floats these are infinite.
template <class T>
constexpr T extreme_value(bool upper) {
  using Limits = std::numeric_limits<T>;
  if constexpr (VecOperand<T>) {
    return tabulated<vec_length<T>>(
        [=](int) { return extreme_value<typename NumericTraits<T>::Component>(upper); });
  } else if constexpr (Limits::has_infinity) {
    return upper ? Limits::infinity() : -Limits::infinity();
  } else {
    return upper ? Limits::max() : Limits::min();
  }
}

/// `minimum` or `maximum`. `out` is a destination, or nothing.
template <class Op, class A, class... Out>
auto reduce_to_extreme(const A& a, CallOptions options, const Out&... out) {
  using T = ElementOf<A>;
  static_assert(holds<Operand<T>>,
                "knap: minimum and maximum take numbers or vectors; for another type, use reduce");
  if constexpr (Operand<T>) {
    return reduce(a, extreme_value<T>(std::same_as<Op, MinOp>), Op{}, out..., options);
  } else {
    return T{};
  }
}

/// A lazy array with 1 for each element that passes `test`, and 0 for the others.
template <class A, class Test>
auto ones_where(const A& a, Test& test, CallOptions options) {
  return knap::transform(
      a, [&](Var<ElementOf<A>>& x) { return cast<int64_t>(cast<bool>(call_on_vars(test, x))); },
      options);
}

/// The accumulator type of `reduce` with a destination. A minimum or maximum cannot overflow, so
/// its accumulator is not widened.
template <class A, class First, class Op, class Out>
using AccumulatorFor =
    std::conditional_t<std::same_as<Op, MinOp> || std::same_as<Op, MaxOp>,
                       ReductionAccumulator<ElementOf<A>, First>,
                       WidenedFor<ReductionAccumulator<ElementOf<A>, First>, ElementOf<Out>>>;

/// The type of the second member of a pair or a two-element tuple, or else `void`.
template <class T>
struct SecondOf {
  using type = void;
};
template <class T>
  requires(std::tuple_size<T>::value == 2)
struct SecondOf<T> : std::tuple_element<1, T> {};

/// `reduce_by_key` with a destination. `count` may be null.
template <class K, class V, class Op, class Out>
int64_t copy_runs(const K& keys, const V& values, Op& op, const Out& out, const HostArray& count,
                  CallOptions options) {
  check_side_by_side<K, V>();
  using T = WidenedFor<SumOf<ElementOf<V>>, typename SecondOf<ElementOf<Out>>::type>;
  using Run = std::tuple<ElementOf<K>, T>;
  return copy_totals_by_key(erased(keys), erased(values), operator_on<T>(op), layout_of<Run>(),
                            destination<Run>(out), count, options);
}

/// An operator or a sort order. This tells such an argument from a destination, axes or options.
template <class Op>
concept Functor =
    !AnyArray<Op> && !std::convertible_to<Op, CallOptions> && !requires(Op op) { op.knap_axes; };

}  // namespace knap::detail
