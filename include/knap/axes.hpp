// Arrays of several dimensions: broadcasting, and reductions, scans and sorts along chosen axes.
//
// These are array calls, under the rules of algorithms.hpp. Arguments in square brackets are
// optional, and options may follow them; see "Optional arguments" there. `knap/knap.hpp` does not
// include this header.
#pragma once

#include "knap/detail/axes.hpp"

namespace knap {

/// Some dimensions of an array, as in `Axes{0, 2}`. A negative number counts from the end, so -1 is
/// the last. A call throws if an axis is out of range or repeated.
template <size_t Count>
struct Axes {
  /// Takes one number for each axis.
  template <std::integral... Each>
    requires(sizeof...(Each) == Count && Count > 0)
  constexpr explicit Axes(Each... each) : knap_axes{static_cast<int64_t>(each)...} {}

  std::array<int64_t, Count> knap_axes;
};

template <class... Each>
Axes(Each...) -> Axes<sizeof...(Each)>;

// Lazy arrays.

/// `a` repeated to fill `shape`, by the rule of expressions.hpp. `shape` is a list such as `{8,
/// rows, cols}`, or another array's `shape()`.
template <detail::HostPull A, size_t Rank>
Lazy<detail::ElementOf<A>, Rank> broadcast(const A& a, const std::array<int64_t, Rank>& shape,
                                           detail::Caller here = {}) {
  return Lazy<detail::ElementOf<A>, Rank>(detail::repeated_to(detail::erased(a), shape, here));
}
template <detail::HostPull A, size_t Rank>
Lazy<detail::ElementOf<A>, Rank> broadcast(const A& a, const detail::Size (&shape)[Rank]) {
  std::array<int64_t, Rank> extents;
  std::ranges::transform(shape, extents.begin(), &detail::Size::value);
  return knap::broadcast(a, extents, shape[0].here);
}

/// The rows `matrix.row(indices[i])`. The result has the dimensions of `indices`, and then those of
/// a row. An out-of-range index makes the next wait throw.
template <detail::HostPull A, detail::HostPull I>
  requires detail::IndexArray<I>
auto gather_rows(const A& matrix, const I& indices, detail::Caller here = {}) {
  using namespace detail;
  static_assert(rank_of<A> + rank_of<I> - 1 <= max_rank,
                "knap: an array has one to eight dimensions");
  return Lazy<ElementOf<A>, rank_of<A> + rank_of<I> - 1>(
      gathered_rows(erased(matrix), erased(indices), here));
}

// Reductions. The result has the other dimensions, or one element if there are none. The elements
// along the axes are taken in row-major order. The types are those of the calls without axes.

/// `reduce(a, start, op, axes[, out])`
template <detail::HostPull A, class Op, size_t N, class Start = detail::ElementOf<A>,
          class X = detail::Omitted>
auto reduce(const A& a, const Start& start, Op op, Axes<N> axes, const X& x = {},
            detail::CallOptions options = {}) {
  using namespace detail;
  const auto rest = optionals<takes_out>(options, x);
  using Total = ReductionOf<ElementOf<A>, Start>;
  using Plain = ReductionAccumulator<ElementOf<A>, Start>;
  using T = std::conditional_t<std::same_as<Op, MinOp> || std::same_as<Op, MaxOp>, Plain,
                               typename decltype(rest)::template Widened<Plain>>;
  const T first = host_cast<T>(start);
  return rest.template buffers<rank_without<A, N>, Total>(
      reduce_along(erased(a), axes.knap_axes, {&first, may_repeat<Op>(first)}, operator_on<T>(op),
                   rest.template to<Total>()));
}

/// `sum(a, axes[, out])`
template <detail::HostPull A, size_t N, class X = detail::Omitted>
auto sum(const A& a, Axes<N> axes, const X& x = {}, detail::CallOptions options = {}) {
  return knap::reduce(a, detail::TotalOf<detail::ElementOf<A>>{}, std::plus<>{}, axes, x, options);
}

/// `minimum(a, axes[, out])`
template <detail::HostPull A, size_t N, class X = detail::Omitted>
auto minimum(const A& a, Axes<N> axes, const X& x = {}, detail::CallOptions options = {}) {
  return knap::reduce(a, detail::extreme_value<detail::ElementOf<A>>(true), detail::MinOp{}, axes,
                      x, options);
}

/// `maximum(a, axes[, out])`
template <detail::HostPull A, size_t N, class X = detail::Omitted>
auto maximum(const A& a, Axes<N> axes, const X& x = {}, detail::CallOptions options = {}) {
  return knap::reduce(a, detail::extreme_value<detail::ElementOf<A>>(false), detail::MaxOp{}, axes,
                      x, options);
}

/// `argmin(a, axes[, out])`: the first position of each smallest element, counted in row-major
/// order along the axes, or -1 where all are NaN. Throws if an axis is empty.
template <detail::HostPull A, size_t N, class X = detail::Omitted>
  requires detail::Number<detail::ElementOf<A>>
auto argmin(const A& a, Axes<N> axes, const X& x = {}, detail::CallOptions options = {}) {
  using namespace detail;
  const auto rest = optionals<takes_out>(options, x);
  return rest.template buffers<rank_without<A, N>, int64_t>(
      find_extremes_along(erased(a), axes.knap_axes, ScalarOp::min, rest.template to<int64_t>()));
}

/// `argmax(a, axes[, out])`: the same for each largest element.
template <detail::HostPull A, size_t N, class X = detail::Omitted>
  requires detail::Number<detail::ElementOf<A>>
auto argmax(const A& a, Axes<N> axes, const X& x = {}, detail::CallOptions options = {}) {
  using namespace detail;
  const auto rest = optionals<takes_out>(options, x);
  return rest.template buffers<rank_without<A, N>, int64_t>(
      find_extremes_along(erased(a), axes.knap_axes, ScalarOp::max, rest.template to<int64_t>()));
}

// Scans and sorts of each line along one axis. A scan's result has the shape of `a`.

/// `inclusive_scan(a, axis[, op][, out])`
template <detail::HostPull A, class X = detail::Omitted, class Y = detail::Omitted>
auto inclusive_scan(const A& a, Axes<1> axis, const X& x = {}, const Y& y = {},
                    detail::CallOptions options = {}) {
  using namespace detail;
  const auto rest = optionals<takes_functor, takes_out>(options, x, y);
  using T = typename decltype(rest)::template Widened<SumOf<ElementOf<A>>>;
  auto op = rest.functor_or(std::plus<>{});
  return rest.template buffers<rank_of<A>, T>(
      scan_along(erased(a), axis.knap_axes[0], nullptr, operator_on<T>(op), rest.template to<T>()));
}

/// `exclusive_scan(a, start, axis[, op][, out])`
template <detail::HostPull A, class Start = detail::SumOf<detail::ElementOf<A>>,
          class X = detail::Omitted, class Y = detail::Omitted>
auto exclusive_scan(const A& a, const Start& start, Axes<1> axis, const X& x = {}, const Y& y = {},
                    detail::CallOptions options = {}) {
  using namespace detail;
  const auto rest = optionals<takes_functor, takes_out>(options, x, y);
  using T = typename decltype(rest)::template Widened<SumOf<ElementOf<A>, Start>>;
  auto op = rest.functor_or(std::plus<>{});
  const T first = host_cast<T>(start);
  return rest.template buffers<rank_of<A>, T>(
      scan_along(erased(a), axis.knap_axes[0], &first, operator_on<T>(op), rest.template to<T>()));
}

/// `sort(keys, axis[, order])`, in place.
template <detail::HostPull K, class X = detail::Omitted>
void sort(const K& keys, Axes<1> axis, const X& x = {}, detail::CallOptions options = {}) {
  using namespace detail;
  const auto rest = optionals<takes_functor>(options, x);
  auto order = rest.functor_or(Ascending{});
  sort_along(destination<ElementOf<K>>(keys), nullptr, axis.knap_axes[0],
             order_of<ElementOf<K>>(order), rest.options);
}

/// `sort_by_key(keys, values, axis[, order])`, in place.
template <detail::HostPull K, detail::HostPull V, class X = detail::Omitted>
void sort_by_key(const K& keys, const V& values, Axes<1> axis, const X& x = {},
                 detail::CallOptions options = {}) {
  using namespace detail;
  const auto rest = optionals<takes_functor>(options, x);
  check_side_by_side<K, V>();
  auto order = rest.functor_or(Ascending{});
  sort_along(destination<ElementOf<K>>(keys), destination<ElementOf<V>>(values), axis.knap_axes[0],
             order_of<ElementOf<K>>(order), rest.options);
}

// These only turn mistakes into advice.

#define KNAP_DETAIL_NEEDS_AXES(name)                                        \
  void name(const detail::OnHost auto&, std::integral auto, const auto&...) \
      KNAP_DETAIL_MISTAKE("a dimension is given as Axes{0}, and not as a number");
KNAP_DETAIL_NEEDS_AXES(sum)
KNAP_DETAIL_NEEDS_AXES(minimum)
KNAP_DETAIL_NEEDS_AXES(maximum)
KNAP_DETAIL_NEEDS_AXES(argmin)
KNAP_DETAIL_NEEDS_AXES(argmax)
#undef KNAP_DETAIL_NEEDS_AXES

template <size_t N>
  requires(N > 1)
void inclusive_scan(const detail::OnHost auto&, Axes<N>, const auto&...)
    KNAP_DETAIL_MISTAKE("a scan takes one axis");
template <size_t N>
  requires(N > 1)
void exclusive_scan(const detail::OnHost auto&, const auto&, Axes<N>, const auto&...)
    KNAP_DETAIL_MISTAKE("a scan takes one axis");

}  // namespace knap
