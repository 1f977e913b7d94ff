// Running whole arrays. An array of rank 2 or 3 is taken in row-major order. Given a destination
// last, a call leaves its result there and does not wait.
#pragma once

#include <limits>

#include "knap/arrays.hpp"

namespace knap {
namespace detail {

/// A span, or a `zip` of spans, that is to be given elements of type `T`.
template <class T, OnHost Out>
HostArray destination(const Out& out) {
  check_conversion<ElementOf<Out>, T>();
  if constexpr (requires { out.knap_window(); }) {
    static_assert(std::convertible_to<const Out&, Span<ElementOf<Out>, KindOf<Out>::rank>>,
                  "knap: this span is read-only");
  }
  return erased(out);
}

template <class T, class A, class Op>
Window fold(const A& a, const T& identity, Op& op, const HostArray& out, Here here) {
  return reduce_array(erased(a), &identity, operator_on<T>(op), out, here);
}

template <class T>
T only_element(Window window, Here here) {
  T value;
  download(window, layout_of<T>(), &value, here);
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
auto ones_where(const A& a, Test& test, Here here) {
  return knap::transform(
      a, [&](Var<ElementOf<A>>& x) { return cast<int64_t>(cast<bool>(test(x))); }, here);
}

template <class A, class Identity>
using FoldOf = typename Folded<ElementOf<A>, Identity>::type;

template <class Op>
concept NotArray = !AnyArray<Op> && !std::same_as<Op, Here>;

}  // namespace detail

/// A new buffer with the array's elements.
template <detail::OnHost A>
auto evaluate(const A& a, detail::Here here = detail::Here::current()) {
  using namespace detail;
  return Buffer<ElementOf<A>, KindOf<A>::rank>(evaluate_array(erased(a), here));
}

/// Writes the elements to the start of `out`, and gives their number. It waits only for a filter's.
template <detail::OnHost A, detail::OnHost Out>
int64_t copy(const A& a, const Out& out, detail::Here here = detail::Here::current()) {
  using namespace detail;
  return copy_array(erased(a), destination<ElementOf<A>>(out), nullptr, here);
}

template <detail::OnHost A, detail::OnHost Out, std::integral Count>
void copy(const A& a, const Out& out, const Span<Count>& count,
          detail::Here here = detail::Here::current()) {
  using namespace detail;
  copy_array(erased(a), destination<ElementOf<A>>(out), destination<int64_t>(count), here);
}

template <detail::OnHost Out>
void fill(const Out& out, const detail::ElementOf<Out>& value,
          detail::Here here = detail::Here::current()) {
  detail::fill_array(detail::destination<detail::ElementOf<Out>>(out), &value, here);
}

/// All elements combined in order. `op` must be associative, and `identity` must change nothing.
template <detail::OnHost A, class Op, class Identity = detail::ElementOf<A>>
auto reduce(const A& a, const Identity& identity, Op op,
            detail::Here here = detail::Here::current()) {
  using T = detail::FoldOf<A, Identity>;
  return detail::only_element<T>(detail::fold<T>(a, static_cast<T>(identity), op, nullptr, here),
                                 here);
}

template <detail::OnHost A, class Op, detail::OnHost Out, class Identity = detail::ElementOf<A>>
void reduce(const A& a, const Identity& identity, Op op, const Out& out,
            detail::Here here = detail::Here::current()) {
  using T = detail::FoldOf<A, Identity>;
  detail::fold<T>(a, static_cast<T>(identity), op, detail::destination<T>(out), here);
}

#define KNAP_DETAIL_REDUCTION(name, Op, identity)                                      \
  template <detail::OnHost A>                                                          \
  auto name(const A& a, detail::Here here = detail::Here::current()) {                 \
    return knap::reduce(a, identity, Op{}, here);                                      \
  }                                                                                    \
  template <detail::OnHost A, detail::OnHost Out>                                      \
  void name(const A& a, const Out& out, detail::Here here = detail::Here::current()) { \
    knap::reduce(a, identity, Op{}, out, here);                                        \
  }

/// Small integers are promoted, as in C++.
KNAP_DETAIL_REDUCTION(sum, std::plus<>, detail::SumOf<detail::ElementOf<A>>{})
/// These ignore NaN. With no elements they give the type's other extreme, which may be infinite.
KNAP_DETAIL_REDUCTION(minimum, detail::Least, detail::bound_of<detail::ElementOf<A>>(true))
KNAP_DETAIL_REDUCTION(maximum, detail::Greatest, detail::bound_of<detail::ElementOf<A>>(false))
#undef KNAP_DETAIL_REDUCTION

#define KNAP_DETAIL_POSITION(name, extreme)                                                    \
  template <detail::OnHost A>                                                                  \
    requires detail::Number<detail::ElementOf<A>>                                              \
  int64_t name(const A& a, detail::Here here = detail::Here::current()) {                      \
    return detail::find_extreme(detail::erased(a), detail::Operation::extreme, nullptr, here); \
  }                                                                                            \
  template <detail::OnHost A, detail::OnHost Out>                                              \
    requires detail::Number<detail::ElementOf<A>>                                              \
  void name(const A& a, const Out& out, detail::Here here = detail::Here::current()) {         \
    detail::find_extreme(detail::erased(a), detail::Operation::extreme,                        \
                         detail::destination<int64_t>(out), here);                             \
  }

/// The first index of the least or the greatest element that is not NaN. They throw if there is
/// none; but if all are NaN, a destination gets -1.
KNAP_DETAIL_POSITION(argmin, min)
KNAP_DETAIL_POSITION(argmax, max)
#undef KNAP_DETAIL_POSITION

template <detail::OnHost A, class Test>
int64_t count_if(const A& a, Test test, detail::Here here = detail::Here::current()) {
  return knap::sum(detail::ones_where(a, test, here), here);
}

template <detail::OnHost A, class Test, detail::OnHost Out>
void count_if(const A& a, Test test, const Out& out, detail::Here here = detail::Here::current()) {
  knap::sum(detail::ones_where(a, test, here), out, here);
}

/// `reduce` along the last dimension, into an array of one rank less.
template <detail::OnHost A, class Op, class Identity = detail::ElementOf<A>>
  requires(detail::KindOf<A>::rank > 1)
auto reduce_rows(const A& a, const Identity& identity, Op op,
                 detail::Here here = detail::Here::current()) {
  using namespace detail;
  const auto start = static_cast<FoldOf<A, Identity>>(identity);
  return Buffer<FoldOf<A, Identity>, KindOf<A>::rank - 1>(
      reduce_array_rows(erased(a), &start, operator_on<FoldOf<A, Identity>>(op), nullptr, here));
}

template <detail::OnHost A, class Op, detail::OnHost Out, class Identity = detail::ElementOf<A>>
  requires(detail::KindOf<A>::rank > 1)
void reduce_rows(const A& a, const Identity& identity, Op op, const Out& out,
                 detail::Here here = detail::Here::current()) {
  using namespace detail;
  using T = FoldOf<A, Identity>;
  const auto start = static_cast<T>(identity);
  reduce_array_rows(erased(a), &start, operator_on<T>(op), destination<T>(out), here);
}

/// Each element combined with all before it.
template <detail::OnHost A, detail::NotArray Op = std::plus<>>
auto inclusive_scan(const A& a, Op op = {}, detail::Here here = detail::Here::current()) {
  using namespace detail;
  using T = SumOf<ElementOf<A>>;
  return Buffer<T>(scan_array(erased(a), nullptr, operator_on<T>(op), nullptr, here));
}

template <detail::OnHost A, detail::NotArray Op, detail::OnHost Out>
void inclusive_scan(const A& a, Op op, const Out& out,
                    detail::Here here = detail::Here::current()) {
  using namespace detail;
  using T = SumOf<ElementOf<A>>;
  scan_array(erased(a), nullptr, operator_on<T>(op), destination<T>(out), here);
}

template <detail::OnHost A, detail::OnHost Out>
void inclusive_scan(const A& a, const Out& out, detail::Here here = detail::Here::current()) {
  knap::inclusive_scan(a, std::plus<>{}, out, here);
}

/// For each element, `identity` combined with all before it.
template <detail::OnHost A, detail::NotArray Op = std::plus<>>
auto exclusive_scan(const A& a, const detail::SumOf<detail::ElementOf<A>>& identity, Op op = {},
                    detail::Here here = detail::Here::current()) {
  using namespace detail;
  using T = SumOf<ElementOf<A>>;
  return Buffer<T>(scan_array(erased(a), &identity, operator_on<T>(op), nullptr, here));
}

template <detail::OnHost A, detail::NotArray Op, detail::OnHost Out>
void exclusive_scan(const A& a, const detail::SumOf<detail::ElementOf<A>>& identity, Op op,
                    const Out& out, detail::Here here = detail::Here::current()) {
  using namespace detail;
  using T = SumOf<ElementOf<A>>;
  scan_array(erased(a), &identity, operator_on<T>(op), destination<T>(out), here);
}

template <detail::OnHost A, detail::OnHost Out>
void exclusive_scan(const A& a, const detail::SumOf<detail::ElementOf<A>>& identity, const Out& out,
                    detail::Here here = detail::Here::current()) {
  knap::exclusive_scan(a, identity, std::plus<>{}, out, here);
}

/// How often each bin's number occurs. One that is out of range is not counted.
template <detail::IndexArray A>
Buffer<int64_t> histogram(const A& bin_indices, detail::Size bins) {
  using namespace detail;
  return Buffer<int64_t>(count_bins(erased(bin_indices), nullptr, bins.value, layout_of<int64_t>(),
                                    nullptr, bins.here));
}

template <detail::IndexArray A, detail::OnHost Out>
void histogram(const A& bin_indices, detail::Size bins, const Out& out) {
  using namespace detail;
  using T = std::conditional_t<std::integral<ElementOf<Out>>, SumOf<ElementOf<Out>>, int64_t>;
  count_bins(erased(bin_indices), nullptr, bins.value, layout_of<T>(), destination<T>(out),
             bins.here);
}

/// The sum of the weights in each bin.
template <detail::IndexArray A, detail::OnHost W>
  requires detail::Operand<detail::ElementOf<W>>
auto histogram(const A& bin_indices, const W& weights, detail::Size bins) {
  using namespace detail;
  check_side_by_side<A, W>();
  using T = SumOf<ElementOf<W>>;
  return Buffer<T>(count_bins(erased(bin_indices), erased(weights), bins.value, layout_of<T>(),
                              nullptr, bins.here));
}

template <detail::IndexArray A, detail::OnHost W, detail::OnHost Out>
  requires detail::Operand<detail::ElementOf<W>>
void histogram(const A& bin_indices, const W& weights, detail::Size bins, const Out& out) {
  using namespace detail;
  check_side_by_side<A, W>();
  using T = SumOf<ElementOf<W>>;
  count_bins(erased(bin_indices), erased(weights), bins.value, layout_of<T>(), destination<T>(out),
             bins.here);
}

/// For each run of equal keys, its key and its values combined. It writes them to a `zip` of two
/// spans, and waits to give their number.
template <detail::OnHost K, detail::OnHost V, detail::NotArray Op, detail::OnHost Out>
int64_t reduce_by_key(const K& keys, const V& values, Op op, const Out& out,
                      detail::Here here = detail::Here::current()) {
  using namespace detail;
  check_side_by_side<K, V>();
  using Run = std::tuple<ElementOf<K>, SumOf<ElementOf<V>>>;
  const HostArray runs = totals_by_key(
      erased(keys), erased(values), operator_on<SumOf<ElementOf<V>>>(op), layout_of<Run>(), here);
  return copy_array(runs, destination<Run>(out), nullptr, here);
}

/// The same, as a pair of new buffers.
template <detail::OnHost K, detail::OnHost V, detail::NotArray Op = std::plus<>>
auto reduce_by_key(const K& keys, const V& values, Op op = {},
                   detail::Here here = detail::Here::current()) {
  using namespace detail;
  check_side_by_side<K, V>();
  using Run = std::tuple<ElementOf<K>, SumOf<ElementOf<V>>>;
  const LazyPush<Run> runs(totals_by_key(
      erased(keys), erased(values), operator_on<SumOf<ElementOf<V>>>(op), layout_of<Run>(), here));
  const auto [run_keys, totals] = knap::unzip(runs, here);
  return std::pair(knap::evaluate(run_keys, here), knap::evaluate(totals, here));
}

/// Sorts in place, keeping equal keys in their order. `how` may be `descending`, or a lambda that
/// says whether one key comes before another. Without a lambda, -0.0 equals +0.0 and NaN is last.
template <detail::OnHost K, class How = detail::Ascending>
  requires(detail::KindOf<K>::rank == 1)
void sort(const K& keys, How how = {}, detail::Here here = detail::Here::current()) {
  using namespace detail;
  sort_arrays(destination<ElementOf<K>>(keys), nullptr, order_of<ElementOf<K>>(how), here);
}

/// The same, moving each value with its key.
template <detail::OnHost K, detail::OnHost V, class How = detail::Ascending>
  requires(detail::KindOf<K>::rank == 1)
void sort_by_key(const K& keys, const V& values, How how = {},
                 detail::Here here = detail::Here::current()) {
  using namespace detail;
  check_side_by_side<K, V>();
  sort_arrays(destination<ElementOf<K>>(keys), destination<ElementOf<V>>(values),
              order_of<ElementOf<K>>(how), here);
}

}  // namespace knap
