// Rows of different lengths. The work is divided evenly however empty, short and long rows are
// mixed.
//
// These are array calls, under the rules of algorithms.hpp. Arguments in square brackets are
// optional, and options may follow them; see "Optional arguments" there. `knap/knap.hpp` does not
// include this header.
#pragma once

#include "knap/detail/axes.hpp"

namespace knap {

namespace detail {

/// The elements and the offsets.
using ErasedSegments = std::array<HostArray, 2>;

Results reduce_segments(const ErasedSegments& rows, const void* start, const Callable& op,
                        const Destination& to);
/// The scan is inclusive if `start` is null.
Results scan_segments(const ErasedSegments& rows, const void* start, const Callable& op,
                      const Destination& to);
/// `values` may be null.
void sort_segments(const ErasedSegments& keys, const HostArray& values, const Order& order,
                   CallOptions options);

}  // namespace detail

/// An array that is cut into rows, from `segments`. It keeps the arrays that it reads alive.
template <class T>
struct Segments {
  detail::ErasedSegments knap_arrays;
};

/// Cuts `a` into rows, of which row `i` is from `offsets[i]` up to, but not including, `offsets[i +
/// 1]`. So there is one more offset than rows. A call throws if there are no offsets, and the next
/// wait throws if they fall, are negative or pass the end of `a`.
template <detail::HostPull A, detail::HostPull Offsets>
  requires detail::IndexArray<Offsets>
Segments<detail::ElementOf<A>> segments(const A& a, const Offsets& offsets) {
  return {{detail::erased(a), detail::erased(offsets)}};
}

void segments(const detail::OnHost auto&, const detail::NoIndexArray auto&)
    KNAP_DETAIL_MISTAKE("the offsets of segments are integers");

/// `reduce_rows(rows, start, op[, out])`: the `reduce` of each row.
template <class E, class Op, class Start = E, class X = detail::Omitted>
auto reduce_rows(const Segments<E>& rows, const Start& start, Op op, const X& x = {},
                 detail::CallOptions options = {}) {
  using namespace detail;
  const auto rest = optionals<takes_out>(options, x);
  using Total = ReductionOf<E, Start>;
  using T = typename decltype(rest)::template Widened<ReductionAccumulator<E, Start>>;
  const T first = host_cast<T>(start);
  return rest.template buffers<1, Total>(
      reduce_segments(rows.knap_arrays, &first, operator_on<T>(op), rest.template to<Total>()));
}

// Scans. The result has an element for each of the array's. Any that lie before the first row, or
// after the last, are scanned as a row of their own.

/// `inclusive_scan(rows[, op][, out])`
template <class E, class X = detail::Omitted, class Y = detail::Omitted>
auto inclusive_scan(const Segments<E>& rows, const X& x = {}, const Y& y = {},
                    detail::CallOptions options = {}) {
  using namespace detail;
  const auto rest = optionals<takes_functor, takes_out>(options, x, y);
  using T = typename decltype(rest)::template Widened<SumOf<E>>;
  auto op = rest.functor_or(std::plus<>{});
  return rest.template buffers<1, T>(
      scan_segments(rows.knap_arrays, nullptr, operator_on<T>(op), rest.template to<T>()));
}

/// `exclusive_scan(rows, start[, op][, out])`
template <class E, class Start = detail::SumOf<E>, class X = detail::Omitted,
          class Y = detail::Omitted>
auto exclusive_scan(const Segments<E>& rows, const Start& start, const X& x = {}, const Y& y = {},
                    detail::CallOptions options = {}) {
  using namespace detail;
  const auto rest = optionals<takes_functor, takes_out>(options, x, y);
  using T = typename decltype(rest)::template Widened<SumOf<E, Start>>;
  auto op = rest.functor_or(std::plus<>{});
  const T first = host_cast<T>(start);
  return rest.template buffers<1, T>(
      scan_segments(rows.knap_arrays, &first, operator_on<T>(op), rest.template to<T>()));
}

// Sorting.

/// `sort_rows(rows[, order])`: sorts each row in place, as `sort` does. Bad offsets leave the array
/// as it is.
template <class E, class X = detail::Omitted>
void sort_rows(const Segments<E>& rows, const X& x = {}, detail::CallOptions options = {}) {
  using namespace detail;
  const auto rest = optionals<takes_functor>(options, x);
  auto order = rest.functor_or(Ascending{});
  sort_segments(rows.knap_arrays, nullptr, order_of<E>(order), rest.options);
}

/// The same for the rows of a span of several dimensions.
template <detail::HostPull K, class X = detail::Omitted>
void sort_rows(const K& keys, const X& x = {}, detail::CallOptions options = {}) {
  using namespace detail;
  const auto rest = optionals<takes_functor>(options, x);
  auto order = rest.functor_or(Ascending{});
  sort_along(destination<ElementOf<K>>(keys), nullptr, -1, order_of<ElementOf<K>>(order),
             rest.options);
}

/// `sort_rows_by_key(rows, values[, order])`: also moves each value with its key.
template <class E, detail::HostPull V, class X = detail::Omitted>
void sort_rows_by_key(const Segments<E>& rows, const V& values, const X& x = {},
                      detail::CallOptions options = {}) {
  using namespace detail;
  const auto rest = optionals<takes_functor>(options, x);
  auto order = rest.functor_or(Ascending{});
  sort_segments(rows.knap_arrays, destination<ElementOf<V>>(values), order_of<E>(order),
                rest.options);
}

}  // namespace knap
