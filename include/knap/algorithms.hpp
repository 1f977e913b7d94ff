// Array calls: reductions, scans, histograms and sorts, which the host runs over whole arrays. An
// input is a `Buffer`, a `Span` or a lazy array from arrays.hpp, and is read in row-major order.
//
// Options. The last argument may be a `Math` mode, a `Stream` or `{mode, stream}`. The defaults are
// `Math::precise` and the main stream.
//
// Destinations. `out` is a writable span or a `zip` of such spans, and may overlap the inputs.
//
// Optional arguments. The calls in other headers end in parameters `x`, `y` and `z`, which take
// whichever of `[op][, out][, count][, options]` the call's comment lists. Without `out`, a call
// returns a new `Buffer`, or a pair of them, for which `out` would be a `zip`. If the result's size
// depends on the data, a call with `out` waits and returns that size. With `count` too, it writes
// the size to `count[0]` and does not wait, and a result that does not fit makes the next wait
// throw.
//
// Operators. `op` takes two `Var`s. It must be associative, but need not be commutative.
//
// Accumulators. `SumOf<T, Start>` promotes `T` (a small integer to `int`, a 16-bit float to
// `float`) and combines it with `Start` by C++'s usual conversions. A wider destination widens the
// accumulator too. docs/arrays.md has the full rule.
//
// Waiting. A call that returns a host value waits for the device. The other calls only queue work,
// unless they need the size of a `filter`; docs/arrays.md says which do.
//
// Errors. A call throws an `Error` before it writes anything if its arrays and its stream are on
// different devices, if arrays that it pairs element by element differ in shape, or if `out` is
// too small. A call also throws if memory runs out, or if it is made inside a kernel. A call that
// waits throws during `Device::record`, and reports any failure of the work that it waited for.
#pragma once

#include <limits>

#include "knap/arrays.hpp"
#include "knap/detail/algorithms.hpp"

namespace knap {

// Copying.

/// Computes `a` into a new buffer. A `filter` runs twice, the first time to count its elements.
template <detail::OnHost A>
Buffer<detail::ElementOf<A>, detail::rank_of<A>> evaluate(const A& a,
                                                          detail::CallOptions options = {});

/// Writes the elements of `a` to the start of `out`, and returns their number. Waits only if that
/// number depends on a `filter`.
template <detail::OnHost A, detail::OnHost Out>
int64_t copy(const A& a, const Out& out, detail::CallOptions options = {});

/// Writes the elements to `out`, and their number to `count[0]`. Waits for a `filter` only if `out`
/// is shorter than the filter's input, or if `out` or `count` overlaps an input.
template <detail::OnHost A, detail::OnHost Out, std::integral Count>
void copy(const A& a, const Out& out, const Span<Count>& count, detail::CallOptions options = {});

/// Sets every element of `out` to `value`.
template <detail::OnHost Out>
void fill(const Out& out, const detail::ElementOf<Out>& value, detail::CallOptions options = {});

// Reductions. Each has a form that waits and returns the result, and a form that writes the result
// to `out[0]`.

/// Combines `start` and then all elements with `op`, in order. An empty array gives `start`. The
/// result has the element's type if `start` has that type, and is otherwise a `SumOf` the two.
template <detail::OnHost A, class Op, class Start = detail::ElementOf<A>>
detail::ReductionOf<detail::ElementOf<A>, Start> reduce(const A& a, const Start& start, Op op,
                                                        detail::CallOptions options = {});
template <detail::OnHost A, class Op, detail::OnHost Out, class Start = detail::ElementOf<A>>
void reduce(const A& a, const Start& start, Op op, const Out& out,
            detail::CallOptions options = {});

/// The sum of the elements. The total of `bool` or of 8- or 16-bit integers is an `int64_t`, and
/// the total of 16-bit floats is a `float`. Any other total has the element's type.
template <detail::OnHost A>
detail::TotalOf<detail::ElementOf<A>> sum(const A& a, detail::CallOptions options = {});
template <detail::OnHost A, detail::OnHost Out>
void sum(const A& a, const Out& out, detail::CallOptions options = {});

/// The smallest element, ignoring NaNs. An empty array gives the type's highest value, which is
/// infinity for a float. Vectors give the smallest of each component, as `maximum` gives the
/// largest.
template <detail::OnHost A>
detail::ElementOf<A> minimum(const A& a, detail::CallOptions options = {});
template <detail::OnHost A, detail::OnHost Out>
void minimum(const A& a, const Out& out, detail::CallOptions options = {});

/// The largest element, ignoring NaNs. An empty array gives the type's lowest value, which is
/// minus infinity for a float.
template <detail::OnHost A>
detail::ElementOf<A> maximum(const A& a, detail::CallOptions options = {});
template <detail::OnHost A, detail::OnHost Out>
void maximum(const A& a, const Out& out, detail::CallOptions options = {});

/// The first index of the smallest element, ignoring NaNs. Throws if the array is empty. If every
/// element is NaN, the first form throws and the second writes -1.
template <detail::OnHost A>
  requires detail::Number<detail::ElementOf<A>>
int64_t argmin(const A& a, detail::CallOptions options = {});
template <detail::OnHost A, detail::OnHost Out>
  requires detail::Number<detail::ElementOf<A>>
void argmin(const A& a, const Out& out, detail::CallOptions options = {});

/// The first index of the largest element, ignoring NaNs. Throws if the array is empty. If every
/// element is NaN, the first form throws and the second writes -1.
template <detail::OnHost A>
  requires detail::Number<detail::ElementOf<A>>
int64_t argmax(const A& a, detail::CallOptions options = {});
template <detail::OnHost A, detail::OnHost Out>
  requires detail::Number<detail::ElementOf<A>>
void argmax(const A& a, const Out& out, detail::CallOptions options = {});

/// The number of elements for which `test` returns true.
template <detail::OnHost A, class Test>
int64_t count_if(const A& a, Test test, detail::CallOptions options = {});
template <detail::OnHost A, class Test, detail::OnHost Out>
void count_if(const A& a, Test test, const Out& out, detail::CallOptions options = {});

// Calls whose result is an array. Each has a form that returns a new buffer, and a form that writes
// to the start of `out`.

/// Applies `reduce` along the last dimension, which gives an array of one rank less.
template <detail::OnHost A, class Op, class Start = detail::ElementOf<A>>
  requires(detail::rank_of<A> > 1)
Buffer<detail::ReductionOf<detail::ElementOf<A>, Start>, detail::rank_of<A> - 1> reduce_rows(
    const A& a, const Start& start, Op op, detail::CallOptions options = {});
template <detail::OnHost A, class Op, detail::OnHost Out, class Start = detail::ElementOf<A>>
  requires(detail::rank_of<A> > 1)
void reduce_rows(const A& a, const Start& start, Op op, const Out& out,
                 detail::CallOptions options = {});

/// Running totals: element `i` of the result combines `a[0]` to `a[i]`. `op` defaults to addition.
template <detail::OnHost A, detail::Functor Op = std::plus<>>
Buffer<detail::SumOf<detail::ElementOf<A>>> inclusive_scan(const A& a, Op op = {},
                                                           detail::CallOptions options = {});
template <detail::OnHost A>
Buffer<detail::SumOf<detail::ElementOf<A>>> inclusive_scan(const A& a, detail::CallOptions options);
template <detail::OnHost A, detail::Functor Op, detail::OnHost Out>
void inclusive_scan(const A& a, Op op, const Out& out, detail::CallOptions options = {});
template <detail::OnHost A, detail::OnHost Out>
void inclusive_scan(const A& a, const Out& out, detail::CallOptions options = {});

/// Running totals: element `i` of the result combines `start` and `a[0]` to `a[i - 1]`. `op`
/// defaults to addition.
template <detail::OnHost A, detail::Functor Op = std::plus<>,
          class Start = detail::SumOf<detail::ElementOf<A>>>
Buffer<detail::SumOf<detail::ElementOf<A>, Start>> exclusive_scan(const A& a, const Start& start,
                                                                  Op op = {},
                                                                  detail::CallOptions options = {});
template <detail::OnHost A, class Start = detail::SumOf<detail::ElementOf<A>>>
Buffer<detail::SumOf<detail::ElementOf<A>, Start>> exclusive_scan(const A& a, const Start& start,
                                                                  detail::CallOptions options);
template <detail::OnHost A, detail::Functor Op, detail::OnHost Out,
          class Start = detail::SumOf<detail::ElementOf<A>>>
void exclusive_scan(const A& a, const Start& start, Op op, const Out& out,
                    detail::CallOptions options = {});
template <detail::OnHost A, detail::OnHost Out, class Start = detail::SumOf<detail::ElementOf<A>>>
void exclusive_scan(const A& a, const Start& start, const Out& out,
                    detail::CallOptions options = {});

/// Counts how often each number from 0 to `bins - 1` occurs in `bin_indices`, and ignores any other
/// number. Throws if `bins` is negative.
template <detail::IndexArray A>
Buffer<int64_t> histogram(const A& bin_indices, detail::Size bins,
                          detail::CallOptions options = {});
template <detail::IndexArray A, detail::OnHost Out>
void histogram(const A& bin_indices, detail::Size bins, const Out& out,
               detail::CallOptions options = {});

/// A weighted histogram, which adds `weights[i]` to bin `bin_indices[i]`. Float weights in more
/// than a few thousand bins are slow, because the input is sorted to get the same bits on every
/// run.
template <detail::IndexArray A, detail::OnHost W>
  requires detail::Operand<detail::ElementOf<W>>
Buffer<detail::SumOf<detail::ElementOf<W>>> histogram(const A& bin_indices, const W& weights,
                                                      detail::Size bins,
                                                      detail::CallOptions options = {});
template <detail::IndexArray A, detail::OnHost W, detail::OnHost Out>
  requires detail::Operand<detail::ElementOf<W>>
void histogram(const A& bin_indices, const W& weights, detail::Size bins, const Out& out,
               detail::CallOptions options = {});

/// For each run of equal adjacent keys, gives the run's first key and its values combined with
/// `op`, which defaults to addition. Returns a buffer of keys and a buffer of totals. Waits for the
/// device to count the runs.
template <detail::OnHost K, detail::OnHost V, detail::Functor Op = std::plus<>>
std::pair<Buffer<detail::ElementOf<K>>, Buffer<detail::SumOf<detail::ElementOf<V>>>> reduce_by_key(
    const K& keys, const V& values, Op op = {}, detail::CallOptions options = {});
template <detail::OnHost K, detail::OnHost V>
std::pair<Buffer<detail::ElementOf<K>>, Buffer<detail::SumOf<detail::ElementOf<V>>>> reduce_by_key(
    const K& keys, const V& values, detail::CallOptions options);

/// Writes the keys and totals to `out`, a `zip` of two spans. Waits, and returns the number of
/// runs.
template <detail::OnHost K, detail::OnHost V, detail::Functor Op, detail::OnHost Out>
int64_t reduce_by_key(const K& keys, const V& values, Op op, const Out& out,
                      detail::CallOptions options = {});

/// The same, but writes the number of runs to `count[0]`. Waits only if `out` is shorter than
/// `keys`, or overlaps an input.
template <detail::OnHost K, detail::OnHost V, detail::Functor Op, detail::OnHost Out,
          std::integral Count>
void reduce_by_key(const K& keys, const V& values, Op op, const Out& out, const Span<Count>& count,
                   detail::CallOptions options = {});

// Sorting.

/// Sorts a span or a `zip` of spans in place. The sort is stable, and ascending by default. `order`
/// may be `descending`, or a lambda that returns whether its first key comes before its second.
/// Without a lambda, -0.0 equals +0.0 and NaNs come last in either direction.
template <detail::OnHost K, detail::Functor Comparison = detail::Ascending>
  requires(detail::rank_of<K> == 1)
void sort(const K& keys, Comparison order = {}, detail::CallOptions options = {});
template <detail::OnHost K>
void sort(const K& keys, detail::CallOptions options);

/// Sorts `keys` as `sort` does, and moves each value with its key. Throws if the two overlap.
template <detail::OnHost K, detail::OnHost V, detail::Functor Comparison = detail::Ascending>
  requires(detail::rank_of<K> == 1)
void sort_by_key(const K& keys, const V& values, Comparison order = {},
                 detail::CallOptions options = {});
template <detail::OnHost K, detail::OnHost V>
void sort_by_key(const K& keys, const V& values, detail::CallOptions options);

// Implementation. Nothing below this line is part of the interface.

template <detail::OnHost A>
Buffer<detail::ElementOf<A>, detail::rank_of<A>> evaluate(const A& a, detail::CallOptions options) {
  using namespace detail;
  return Buffer<ElementOf<A>, rank_of<A>>(evaluate_array(erased(a), options));
}

template <detail::OnHost A, detail::OnHost Out>
int64_t copy(const A& a, const Out& out, detail::CallOptions options) {
  using namespace detail;
  return copy_array(erased(a), destination<ElementOf<A>>(out), nullptr, options);
}

template <detail::OnHost A, detail::OnHost Out, std::integral Count>
void copy(const A& a, const Out& out, const Span<Count>& count, detail::CallOptions options) {
  using namespace detail;
  copy_array(erased(a), destination<ElementOf<A>>(out), destination<int64_t>(count), options);
}

template <detail::OnHost Out>
void fill(const Out& out, const detail::ElementOf<Out>& value, detail::CallOptions options) {
  detail::fill_array(detail::destination<detail::ElementOf<Out>>(out), &value, options);
}

template <detail::OnHost A, class Op, class Start>
detail::ReductionOf<detail::ElementOf<A>, Start> reduce(const A& a, const Start& start, Op op,
                                                        detail::CallOptions options) {
  using namespace detail;
  using T = ReductionAccumulator<ElementOf<A>, Start>;
  return host_cast<ReductionOf<ElementOf<A>, Start>>(
      only_element<T>(fold<T>(a, start, op, nullptr, options), options));
}

template <detail::OnHost A, class Op, detail::OnHost Out, class Start>
void reduce(const A& a, const Start& start, Op op, const Out& out, detail::CallOptions options) {
  using T = detail::AccumulatorFor<A, Start, Op, Out>;
  detail::fold<T>(a, start, op, detail::destination<T>(out), options);
}

template <detail::OnHost A>
detail::TotalOf<detail::ElementOf<A>> sum(const A& a, detail::CallOptions options) {
  return knap::reduce(a, detail::TotalOf<detail::ElementOf<A>>{}, std::plus<>{}, options);
}

template <detail::OnHost A, detail::OnHost Out>
void sum(const A& a, const Out& out, detail::CallOptions options) {
  knap::reduce(a, detail::TotalOf<detail::ElementOf<A>>{}, std::plus<>{}, out, options);
}

template <detail::OnHost A>
detail::ElementOf<A> minimum(const A& a, detail::CallOptions options) {
  return detail::reduce_to_extreme<detail::MinOp>(a, options);
}

template <detail::OnHost A, detail::OnHost Out>
void minimum(const A& a, const Out& out, detail::CallOptions options) {
  detail::reduce_to_extreme<detail::MinOp>(a, options, out);
}

template <detail::OnHost A>
detail::ElementOf<A> maximum(const A& a, detail::CallOptions options) {
  return detail::reduce_to_extreme<detail::MaxOp>(a, options);
}

template <detail::OnHost A, detail::OnHost Out>
void maximum(const A& a, const Out& out, detail::CallOptions options) {
  detail::reduce_to_extreme<detail::MaxOp>(a, options, out);
}

template <detail::OnHost A>
  requires detail::Number<detail::ElementOf<A>>
int64_t argmin(const A& a, detail::CallOptions options) {
  return detail::find_extreme(detail::erased(a), detail::ScalarOp::min, nullptr, options);
}

template <detail::OnHost A, detail::OnHost Out>
  requires detail::Number<detail::ElementOf<A>>
void argmin(const A& a, const Out& out, detail::CallOptions options) {
  using namespace detail;
  find_extreme(erased(a), ScalarOp::min, destination<int64_t>(out), options);
}

template <detail::OnHost A>
  requires detail::Number<detail::ElementOf<A>>
int64_t argmax(const A& a, detail::CallOptions options) {
  return detail::find_extreme(detail::erased(a), detail::ScalarOp::max, nullptr, options);
}

template <detail::OnHost A, detail::OnHost Out>
  requires detail::Number<detail::ElementOf<A>>
void argmax(const A& a, const Out& out, detail::CallOptions options) {
  using namespace detail;
  find_extreme(erased(a), ScalarOp::max, destination<int64_t>(out), options);
}

template <detail::OnHost A, class Test>
int64_t count_if(const A& a, Test test, detail::CallOptions options) {
  return knap::sum(detail::ones_where(a, test, options), options);
}

template <detail::OnHost A, class Test, detail::OnHost Out>
void count_if(const A& a, Test test, const Out& out, detail::CallOptions options) {
  knap::sum(detail::ones_where(a, test, options), out, options);
}

template <detail::OnHost A, class Op, class Start>
  requires(detail::rank_of<A> > 1)
Buffer<detail::ReductionOf<detail::ElementOf<A>, Start>, detail::rank_of<A> - 1> reduce_rows(
    const A& a, const Start& start, Op op, detail::CallOptions options) {
  using namespace detail;
  using Total = ReductionOf<ElementOf<A>, Start>;
  return Buffer<Total, rank_of<A> - 1>(
      fold_rows<ReductionAccumulator<ElementOf<A>, Start>, Total>(a, start, op, nullptr, options));
}

template <detail::OnHost A, class Op, detail::OnHost Out, class Start>
  requires(detail::rank_of<A> > 1)
void reduce_rows(const A& a, const Start& start, Op op, const Out& out,
                 detail::CallOptions options) {
  using T = detail::AccumulatorFor<A, Start, Op, Out>;
  detail::fold_rows<T, T>(a, start, op, detail::destination<T>(out), options);
}

template <detail::OnHost A, detail::Functor Op>
Buffer<detail::SumOf<detail::ElementOf<A>>> inclusive_scan(const A& a, Op op,
                                                           detail::CallOptions options) {
  using namespace detail;
  using T = SumOf<ElementOf<A>>;
  return Buffer<T>(scan_array(erased(a), nullptr, operator_on<T>(op), nullptr, options));
}

template <detail::OnHost A>
Buffer<detail::SumOf<detail::ElementOf<A>>> inclusive_scan(const A& a,
                                                           detail::CallOptions options) {
  return knap::inclusive_scan(a, std::plus<>{}, options);
}

template <detail::OnHost A, detail::Functor Op, detail::OnHost Out>
void inclusive_scan(const A& a, Op op, const Out& out, detail::CallOptions options) {
  using namespace detail;
  using T = WidenedFor<SumOf<ElementOf<A>>, ElementOf<Out>>;
  scan_array(erased(a), nullptr, operator_on<T>(op), destination<T>(out), options);
}

template <detail::OnHost A, detail::OnHost Out>
void inclusive_scan(const A& a, const Out& out, detail::CallOptions options) {
  knap::inclusive_scan(a, std::plus<>{}, out, options);
}

template <detail::OnHost A, detail::Functor Op, class Start>
Buffer<detail::SumOf<detail::ElementOf<A>, Start>> exclusive_scan(const A& a, const Start& start,
                                                                  Op op,
                                                                  detail::CallOptions options) {
  using namespace detail;
  using T = SumOf<ElementOf<A>, Start>;
  const T first = host_cast<T>(start);
  return Buffer<T>(scan_array(erased(a), &first, operator_on<T>(op), nullptr, options));
}

template <detail::OnHost A, class Start>
Buffer<detail::SumOf<detail::ElementOf<A>, Start>> exclusive_scan(const A& a, const Start& start,
                                                                  detail::CallOptions options) {
  return knap::exclusive_scan(a, start, std::plus<>{}, options);
}

template <detail::OnHost A, detail::Functor Op, detail::OnHost Out, class Start>
void exclusive_scan(const A& a, const Start& start, Op op, const Out& out,
                    detail::CallOptions options) {
  using namespace detail;
  using T = WidenedFor<SumOf<ElementOf<A>, Start>, ElementOf<Out>>;
  const T first = host_cast<T>(start);
  scan_array(erased(a), &first, operator_on<T>(op), destination<T>(out), options);
}

template <detail::OnHost A, detail::OnHost Out, class Start>
void exclusive_scan(const A& a, const Start& start, const Out& out, detail::CallOptions options) {
  knap::exclusive_scan(a, start, std::plus<>{}, out, options);
}

template <detail::IndexArray A>
Buffer<int64_t> histogram(const A& bin_indices, detail::Size bins, detail::CallOptions options) {
  using namespace detail;
  return Buffer<int64_t>(
      count_bins(erased(bin_indices), nullptr, bins.value, layout_of<int64_t>(), nullptr, options));
}

template <detail::IndexArray A, detail::OnHost Out>
void histogram(const A& bin_indices, detail::Size bins, const Out& out,
               detail::CallOptions options) {
  using namespace detail;
  using T = std::conditional_t<std::integral<ElementOf<Out>>, SumOf<ElementOf<Out>>, int64_t>;
  count_bins(erased(bin_indices), nullptr, bins.value, layout_of<T>(), destination<T>(out),
             options);
}

template <detail::IndexArray A, detail::OnHost W>
  requires detail::Operand<detail::ElementOf<W>>
Buffer<detail::SumOf<detail::ElementOf<W>>> histogram(const A& bin_indices, const W& weights,
                                                      detail::Size bins,
                                                      detail::CallOptions options) {
  using namespace detail;
  check_side_by_side<A, W>();
  using T = SumOf<ElementOf<W>>;
  return Buffer<T>(count_bins(erased(bin_indices), erased(weights), bins.value, layout_of<T>(),
                              nullptr, options));
}

template <detail::IndexArray A, detail::OnHost W, detail::OnHost Out>
  requires detail::Operand<detail::ElementOf<W>>
void histogram(const A& bin_indices, const W& weights, detail::Size bins, const Out& out,
               detail::CallOptions options) {
  using namespace detail;
  check_side_by_side<A, W>();
  using T = WidenedFor<SumOf<ElementOf<W>>, ElementOf<Out>>;
  count_bins(erased(bin_indices), erased(weights), bins.value, layout_of<T>(), destination<T>(out),
             options);
}

template <detail::OnHost K, detail::OnHost V, detail::Functor Op>
std::pair<Buffer<detail::ElementOf<K>>, Buffer<detail::SumOf<detail::ElementOf<V>>>> reduce_by_key(
    const K& keys, const V& values, Op op, detail::CallOptions options) {
  using namespace detail;
  check_side_by_side<K, V>();
  using T = SumOf<ElementOf<V>>;
  using Run = std::tuple<ElementOf<K>, T>;
  const auto [run_keys, totals] =
      totals_by_key(erased(keys), erased(values), operator_on<T>(op), layout_of<Run>(), options);
  return {Buffer<ElementOf<K>>(run_keys), Buffer<T>(totals)};
}

template <detail::OnHost K, detail::OnHost V>
std::pair<Buffer<detail::ElementOf<K>>, Buffer<detail::SumOf<detail::ElementOf<V>>>> reduce_by_key(
    const K& keys, const V& values, detail::CallOptions options) {
  return knap::reduce_by_key(keys, values, std::plus<>{}, options);
}

template <detail::OnHost K, detail::OnHost V, detail::Functor Op, detail::OnHost Out>
int64_t reduce_by_key(const K& keys, const V& values, Op op, const Out& out,
                      detail::CallOptions options) {
  return detail::copy_runs(keys, values, op, out, nullptr, options);
}

template <detail::OnHost K, detail::OnHost V, detail::Functor Op, detail::OnHost Out,
          std::integral Count>
void reduce_by_key(const K& keys, const V& values, Op op, const Out& out, const Span<Count>& count,
                   detail::CallOptions options) {
  detail::copy_runs(keys, values, op, out, detail::destination<int64_t>(count), options);
}

template <detail::OnHost K, detail::Functor Comparison>
  requires(detail::rank_of<K> == 1)
void sort(const K& keys, Comparison order, detail::CallOptions options) {
  using namespace detail;
  sort_arrays(destination<ElementOf<K>>(keys), nullptr, order_of<ElementOf<K>>(order), options);
}

template <detail::OnHost K>
void sort(const K& keys, detail::CallOptions options) {
  knap::sort(keys, detail::Ascending{}, options);
}

template <detail::OnHost K, detail::OnHost V, detail::Functor Comparison>
  requires(detail::rank_of<K> == 1)
void sort_by_key(const K& keys, const V& values, Comparison order, detail::CallOptions options) {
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
