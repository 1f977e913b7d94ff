// Running whole arrays. An array of rank 2 or 3 is taken in row-major order. Given a destination
// after its other arguments, a call leaves its result there and does not wait. Last of all may come
// a `Math`, a `Stream`, or `{math, stream}`.
#pragma once

#include <limits>

#include "knap/arrays.hpp"

namespace knap {
namespace detail {

/// A span, or a `zip` of spans, that is to be given elements of type `T`.
template <class T, OnHost Out>
HostArray destination(const Out& out) {
  check_conversion<ElementOf<Out>, T>();
  if constexpr (requires { out.knap_span(); }) {
    static_assert(std::convertible_to<const Out&, Span<ElementOf<Out>, KindOf<Out>::rank>>,
                  "knap: this span is read-only");
  }
  return erased(out);
}

template <class T, class A, class Op, class First>
UntypedSpan fold(const A& a, const First& first, Op& op, const HostArray& out,
                 CallOptions options) {
  const T start = host_cast<T>(first);
  return reduce_array(erased(a), {&start, may_repeat<Op>(start)}, operator_on<T>(op), out, options);
}

template <class T, class Result, class A, class Op, class First>
UntypedSpan fold_rows(const A& a, const First& first, Op& op, const HostArray& out,
                      CallOptions options) {
  const T start = host_cast<T>(first);
  return reduce_array_rows(erased(a), {&start, may_repeat<Op>(start)}, operator_on<T>(op),
                           layout_of<Result>(), out, options);
}

template <class T>
T only_element(UntypedSpan span, SourceLocation here) {
  T value;
  download(span, layout_of<T>(), &value, here);
  return value;
}

/// What no number is above, or below.
template <Number T>
constexpr T bound_of(bool upper) {
  using Limits = std::numeric_limits<T>;
  if constexpr (Limits::has_infinity) return upper ? Limits::infinity() : -Limits::infinity();
  return upper ? Limits::max() : Limits::min();
}

template <class A, class Test>
auto ones_where(const A& a, Test& test, CallOptions options) {
  return knap::transform(
      a, [&](Var<ElementOf<A>>& x) { return cast<int64_t>(cast<bool>(test(x))); }, options);
}

/// What `reduce` accumulates in for a destination. The least or the greatest needs no more room.
template <class A, class First, class Op, class Out>
using FoldFor = std::conditional_t<std::same_as<Op, Least> || std::same_as<Op, Greatest>,
                                   ReducedIn<ElementOf<A>, First>,
                                   WidenedFor<ReducedIn<ElementOf<A>, First>, ElementOf<Out>>>;

/// The second member of a pair or a tuple.
template <class T>
struct SecondOf {
  using type = void;
};
template <class T>
  requires(std::tuple_size<T>::value == 2)
struct SecondOf<T> : std::tuple_element<1, T> {};

template <class Op>
concept NotArray = !AnyArray<Op> && !std::convertible_to<Op, CallOptions>;

}  // namespace detail

/// A new buffer with the array's elements.
template <detail::OnHost A>
auto evaluate(const A& a, detail::CallOptions options = detail::SourceLocation::current()) {
  using namespace detail;
  return Buffer<ElementOf<A>, KindOf<A>::rank>(evaluate_array(erased(a), options));
}

/// Writes the elements to the start of `out`, and gives their number. It waits only for a filter's.
template <detail::OnHost A, detail::OnHost Out>
int64_t copy(const A& a, const Out& out,
             detail::CallOptions options = detail::SourceLocation::current()) {
  using namespace detail;
  return copy_array(erased(a), destination<ElementOf<A>>(out), nullptr, options);
}

/// The same, leaving the number in a span.
template <detail::OnHost A, detail::OnHost Out, std::integral Count>
void copy(const A& a, const Out& out, const Span<Count>& count,
          detail::CallOptions options = detail::SourceLocation::current()) {
  using namespace detail;
  copy_array(erased(a), destination<ElementOf<A>>(out), destination<int64_t>(count), options);
}

/// Gives every element the value.
template <detail::OnHost Out>
void fill(const Out& out, const detail::ElementOf<Out>& value,
          detail::CallOptions options = detail::SourceLocation::current()) {
  detail::fill_array(detail::destination<detail::ElementOf<Out>>(out), &value, options);
}

/// `start` and then all elements, combined in order. `op` must be associative.
template <detail::OnHost A, class Op, class First = detail::ElementOf<A>>
auto reduce(const A& a, const First& start, Op op,
            detail::CallOptions options = detail::SourceLocation::current()) {
  using namespace detail;
  using T = ReducedIn<ElementOf<A>, First>;
  return host_cast<Reduced<ElementOf<A>, First>>(
      only_element<T>(fold<T>(a, start, op, nullptr, options), options));
}
template <detail::OnHost A, class Op, detail::OnHost Out, class First = detail::ElementOf<A>>
void reduce(const A& a, const First& start, Op op, const Out& out,
            detail::CallOptions options = detail::SourceLocation::current()) {
  using T = detail::FoldFor<A, First, Op, Out>;
  detail::fold<T>(a, start, op, detail::destination<T>(out), options);
}

#define KNAP_DETAIL_REDUCTION(name, Op, identity)                                          \
  template <detail::OnHost A>                                                              \
  auto name(const A& a, detail::CallOptions options = detail::SourceLocation::current()) { \
    return knap::reduce(a, identity, Op{}, options);                                       \
  }                                                                                        \
  template <detail::OnHost A, detail::OnHost Out>                                          \
  void name(const A& a, const Out& out,                                                    \
            detail::CallOptions options = detail::SourceLocation::current()) {             \
    knap::reduce(a, identity, Op{}, out, options);                                         \
  }

/// That of `bool` or of 8- or 16-bit integers is an `int64_t`, and that of 16-bit floats a `float`.
KNAP_DETAIL_REDUCTION(sum, std::plus<>, detail::TotalOf<detail::ElementOf<A>>{})
/// These ignore NaN. With no elements they give the type's other extreme, which may be infinite.
KNAP_DETAIL_REDUCTION(minimum, detail::Least, detail::bound_of<detail::ElementOf<A>>(true))
KNAP_DETAIL_REDUCTION(maximum, detail::Greatest, detail::bound_of<detail::ElementOf<A>>(false))
#undef KNAP_DETAIL_REDUCTION

#define KNAP_DETAIL_POSITION(name, extreme)                                                      \
  template <detail::OnHost A>                                                                    \
    requires detail::Number<detail::ElementOf<A>>                                                \
  int64_t name(const A& a, detail::CallOptions options = detail::SourceLocation::current()) {    \
    return detail::find_extreme(detail::erased(a), detail::ScalarOp::extreme, nullptr, options); \
  }                                                                                              \
  template <detail::OnHost A, detail::OnHost Out>                                                \
    requires detail::Number<detail::ElementOf<A>>                                                \
  void name(const A& a, const Out& out,                                                          \
            detail::CallOptions options = detail::SourceLocation::current()) {                   \
    detail::find_extreme(detail::erased(a), detail::ScalarOp::extreme,                           \
                         detail::destination<int64_t>(out), options);                            \
  }

/// The first index of the least or the greatest element that is not NaN. They throw if there is
/// none; but if all are NaN, a destination gets -1.
KNAP_DETAIL_POSITION(argmin, min)
KNAP_DETAIL_POSITION(argmax, max)
#undef KNAP_DETAIL_POSITION

/// How many elements pass the test.
template <detail::OnHost A, class Test>
int64_t count_if(const A& a, Test test,
                 detail::CallOptions options = detail::SourceLocation::current()) {
  return knap::sum(detail::ones_where(a, test, options), options);
}

template <detail::OnHost A, class Test, detail::OnHost Out>
void count_if(const A& a, Test test, const Out& out,
              detail::CallOptions options = detail::SourceLocation::current()) {
  knap::sum(detail::ones_where(a, test, options), out, options);
}

/// `reduce` along the last dimension, into an array of one rank less.
template <detail::OnHost A, class Op, class First = detail::ElementOf<A>>
  requires(detail::KindOf<A>::rank > 1)
auto reduce_rows(const A& a, const First& start, Op op,
                 detail::CallOptions options = detail::SourceLocation::current()) {
  using namespace detail;
  using Result = Reduced<ElementOf<A>, First>;
  return Buffer<Result, KindOf<A>::rank - 1>(
      fold_rows<ReducedIn<ElementOf<A>, First>, Result>(a, start, op, nullptr, options));
}
template <detail::OnHost A, class Op, detail::OnHost Out, class First = detail::ElementOf<A>>
  requires(detail::KindOf<A>::rank > 1)
void reduce_rows(const A& a, const First& start, Op op, const Out& out,
                 detail::CallOptions options = detail::SourceLocation::current()) {
  using T = detail::FoldFor<A, First, Op, Out>;
  detail::fold_rows<T, T>(a, start, op, detail::destination<T>(out), options);
}

/// Each element combined with all before it.
template <detail::OnHost A, detail::NotArray Op = std::plus<>>
auto inclusive_scan(const A& a, Op op = {},
                    detail::CallOptions options = detail::SourceLocation::current()) {
  using namespace detail;
  using T = SumOf<ElementOf<A>>;
  return Buffer<T>(scan_array(erased(a), nullptr, operator_on<T>(op), nullptr, options));
}

template <detail::OnHost A>
auto inclusive_scan(const A& a, detail::CallOptions options) {
  return knap::inclusive_scan(a, std::plus<>{}, options);
}

template <detail::OnHost A, detail::NotArray Op, detail::OnHost Out>
void inclusive_scan(const A& a, Op op, const Out& out,
                    detail::CallOptions options = detail::SourceLocation::current()) {
  using namespace detail;
  using T = WidenedFor<SumOf<ElementOf<A>>, ElementOf<Out>>;
  scan_array(erased(a), nullptr, operator_on<T>(op), destination<T>(out), options);
}

template <detail::OnHost A, detail::OnHost Out>
void inclusive_scan(const A& a, const Out& out,
                    detail::CallOptions options = detail::SourceLocation::current()) {
  knap::inclusive_scan(a, std::plus<>{}, out, options);
}

/// For each element, `start` combined with all before it.
template <detail::OnHost A, detail::NotArray Op = std::plus<>,
          class First = detail::SumOf<detail::ElementOf<A>>>
auto exclusive_scan(const A& a, const First& start, Op op = {},
                    detail::CallOptions options = detail::SourceLocation::current()) {
  using namespace detail;
  using T = SumOf<ElementOf<A>, First>;
  const T first = host_cast<T>(start);
  return Buffer<T>(scan_array(erased(a), &first, operator_on<T>(op), nullptr, options));
}
template <detail::OnHost A, class First = detail::SumOf<detail::ElementOf<A>>>
auto exclusive_scan(const A& a, const First& start, detail::CallOptions options) {
  return knap::exclusive_scan(a, start, std::plus<>{}, options);
}
template <detail::OnHost A, detail::NotArray Op, detail::OnHost Out,
          class First = detail::SumOf<detail::ElementOf<A>>>
void exclusive_scan(const A& a, const First& start, Op op, const Out& out,
                    detail::CallOptions options = detail::SourceLocation::current()) {
  using namespace detail;
  using T = WidenedFor<SumOf<ElementOf<A>, First>, ElementOf<Out>>;
  const T first = host_cast<T>(start);
  scan_array(erased(a), &first, operator_on<T>(op), destination<T>(out), options);
}
template <detail::OnHost A, detail::OnHost Out, class First = detail::SumOf<detail::ElementOf<A>>>
void exclusive_scan(const A& a, const First& start, const Out& out,
                    detail::CallOptions options = detail::SourceLocation::current()) {
  knap::exclusive_scan(a, start, std::plus<>{}, out, options);
}

/// How often each bin's number occurs. One that is out of range is not counted.
template <detail::IndexArray A>
Buffer<int64_t> histogram(const A& bin_indices, detail::Size bins,
                          detail::CallOptions options = detail::SourceLocation::current()) {
  using namespace detail;
  return Buffer<int64_t>(
      count_bins(erased(bin_indices), nullptr, bins.value, layout_of<int64_t>(), nullptr, options));
}

template <detail::IndexArray A, detail::OnHost Out>
void histogram(const A& bin_indices, detail::Size bins, const Out& out,
               detail::CallOptions options = detail::SourceLocation::current()) {
  using namespace detail;
  using T = std::conditional_t<std::integral<ElementOf<Out>>, SumOf<ElementOf<Out>>, int64_t>;
  count_bins(erased(bin_indices), nullptr, bins.value, layout_of<T>(), destination<T>(out),
             options);
}

/// The sum of the weights in each bin.
template <detail::IndexArray A, detail::OnHost W>
  requires detail::Operand<detail::ElementOf<W>>
auto histogram(const A& bin_indices, const W& weights, detail::Size bins,
               detail::CallOptions options = detail::SourceLocation::current()) {
  using namespace detail;
  check_side_by_side<A, W>();
  using T = SumOf<ElementOf<W>>;
  return Buffer<T>(count_bins(erased(bin_indices), erased(weights), bins.value, layout_of<T>(),
                              nullptr, options));
}

template <detail::IndexArray A, detail::OnHost W, detail::OnHost Out>
  requires detail::Operand<detail::ElementOf<W>>
void histogram(const A& bin_indices, const W& weights, detail::Size bins, const Out& out,
               detail::CallOptions options = detail::SourceLocation::current()) {
  using namespace detail;
  check_side_by_side<A, W>();
  using T = WidenedFor<SumOf<ElementOf<W>>, ElementOf<Out>>;
  count_bins(erased(bin_indices), erased(weights), bins.value, layout_of<T>(), destination<T>(out),
             options);
}

/// For each run of equal keys, its first key and its values combined. It writes them to a `zip` of
/// two spans, and waits to give their number.
template <detail::OnHost K, detail::OnHost V, detail::NotArray Op, detail::OnHost Out>
int64_t reduce_by_key(const K& keys, const V& values, Op op, const Out& out,
                      detail::CallOptions options = detail::SourceLocation::current()) {
  using namespace detail;
  check_side_by_side<K, V>();
  using T = WidenedFor<SumOf<ElementOf<V>>, typename SecondOf<ElementOf<Out>>::type>;
  using Run = std::tuple<ElementOf<K>, T>;
  const HostArray runs =
      totals_by_key(erased(keys), erased(values), operator_on<T>(op), layout_of<Run>(), options);
  return copy_array(runs, destination<Run>(out), nullptr, options);
}

/// The same, as a pair of new buffers.
template <detail::OnHost K, detail::OnHost V, detail::NotArray Op = std::plus<>>
auto reduce_by_key(const K& keys, const V& values, Op op = {},
                   detail::CallOptions options = detail::SourceLocation::current()) {
  using namespace detail;
  check_side_by_side<K, V>();
  using Run = std::tuple<ElementOf<K>, SumOf<ElementOf<V>>>;
  const LazyPush<Run> runs(totals_by_key(erased(keys), erased(values),
                                         operator_on<SumOf<ElementOf<V>>>(op), layout_of<Run>(),
                                         options));
  const auto [run_keys, totals] = knap::unzip(runs, options);
  return std::pair(knap::evaluate(run_keys, options), knap::evaluate(totals, options));
}

template <detail::OnHost K, detail::OnHost V>
auto reduce_by_key(const K& keys, const V& values, detail::CallOptions options) {
  return knap::reduce_by_key(keys, values, std::plus<>{}, options);
}

/// Sorts in place, keeping equal keys in their order. `order` may be `descending`, or a lambda that
/// says whether one key comes before another. Without a lambda, -0.0 equals +0.0 and NaN is last.
template <detail::OnHost K, detail::NotArray Comparison = detail::Ascending>
  requires(detail::KindOf<K>::rank == 1)
void sort(const K& keys, Comparison order = {},
          detail::CallOptions options = detail::SourceLocation::current()) {
  using namespace detail;
  sort_arrays(destination<ElementOf<K>>(keys), nullptr, order_of<ElementOf<K>>(order), options);
}

template <detail::OnHost K>
void sort(const K& keys, detail::CallOptions options) {
  knap::sort(keys, detail::Ascending{}, options);
}

/// The same, moving each value with its key.
template <detail::OnHost K, detail::OnHost V, detail::NotArray Comparison = detail::Ascending>
  requires(detail::KindOf<K>::rank == 1)
void sort_by_key(const K& keys, const V& values, Comparison order = {},
                 detail::CallOptions options = detail::SourceLocation::current()) {
  using namespace detail;
  check_side_by_side<K, V>();
  sort_arrays(destination<ElementOf<K>>(keys), destination<ElementOf<V>>(values),
              order_of<ElementOf<K>>(order), options);
}

template <detail::OnHost K, detail::OnHost V>
void sort_by_key(const K& keys, const V& values, detail::CallOptions options) {
  knap::sort_by_key(keys, values, detail::Ascending{}, options);
}

}  // namespace knap
