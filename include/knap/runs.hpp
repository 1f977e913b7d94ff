// Runs of equal neighbours: removing, counting, scanning and making them. Two keys are equal if all
// their members are, so a NaN equals nothing. A lambda `equal` takes a key's predecessor and then
// the key.
//
// These are array calls, under the rules of algorithms.hpp. Arguments in square brackets are
// optional, and options may follow them; see "Optional arguments" there. `knap/knap.hpp` does not
// include this header.
#pragma once

#include "knap/detail/optionals.hpp"

namespace knap {

namespace detail {

HostArray first_of_runs(const HostArray& a, const Apply& equal, SourceLocation here);
/// `values` may be null.
Results store_first_of_runs(const HostArray& keys, const HostArray& values, const Apply& equal,
                            const Destination& to);
Results measure_runs(const HostArray& a, const Destination& to);
Results combine_neighbours(const HostArray& a, const Callable& op, const Destination& to);
/// The scan is inclusive if `start` is null.
Results scan_runs(const HostArray& keys, const HostArray& values, const void* start,
                  const Callable& op, const Destination& to);
Results repeat_each(const HostArray& a, const HostArray& counts, const Destination& to);

}  // namespace detail

/// `unique(a[, equal][, out][, count])`: the first element of each run. Without `out` or options,
/// the result is a lazy push array, as that of `filter` is, so `unique` runs nothing and does not
/// wait.
template <detail::OnHost A, class X = detail::Omitted, class Y = detail::Omitted,
          class Z = detail::Omitted>
auto unique(const A& a, const X& x = {}, const Y& y = {}, const Z& z = {},
            detail::CallOptions options = {}) {
  using namespace detail;
  const auto rest = optionals<takes_functor, takes_out, takes_count>(options, x, y, z);
  using T = ElementOf<A>;
  auto equal = rest.functor_or(Omitted{});
  if constexpr (decltype(rest)::has_out || !std::same_as<Y, Omitted> ||
                (!std::same_as<X, Omitted> && !Functor<X>)) {
    return rest.template counted<T>(
        store_first_of_runs(erased(a), nullptr, equality_of<T>(equal), rest.template to<T>()));
  } else {
    return LazyPush<T>(first_of_runs(erased(a), equality_of<T>(equal), options));
  }
}

/// `unique_by_key(keys, values[, equal][, out][, count])`: the first key of each run, and its
/// value.
template <detail::HostPull K, detail::HostPull V, class X = detail::Omitted,
          class Y = detail::Omitted, class Z = detail::Omitted>
auto unique_by_key(const K& keys, const V& values, const X& x = {}, const Y& y = {},
                   const Z& z = {}, detail::CallOptions options = {}) {
  using namespace detail;
  const auto rest = optionals<takes_functor, takes_out, takes_count>(options, x, y, z);
  using Key = ElementOf<K>;
  using Value = ElementOf<V>;
  auto equal = rest.functor_or(Omitted{});
  return rest.template counted<Key, Value>(store_first_of_runs(
      erased(keys), erased(values), equality_of<Key>(equal), rest.template to<Key, Value>()));
}

/// `run_lengths(a[, out][, count])`: the first element of each run, and the run's length as an
/// `int64_t`.
template <detail::OnHost A, class X = detail::Omitted, class Y = detail::Omitted>
auto run_lengths(const A& a, const X& x = {}, const Y& y = {}, detail::CallOptions options = {}) {
  using namespace detail;
  const auto rest = optionals<takes_out, takes_count>(options, x, y);
  return rest.template counted<ElementOf<A>, int64_t>(
      measure_runs(erased(a), rest.template to<ElementOf<A>, int64_t>()));
}

/// `adjacent_difference(a[, op][, out])`: `a[0]`, and then each `op(a[i], a[i - 1])`, in the type
/// of `a`. `op` defaults to subtraction.
template <detail::OnHost A, class X = detail::Omitted, class Y = detail::Omitted>
auto adjacent_difference(const A& a, const X& x = {}, const Y& y = {},
                         detail::CallOptions options = {}) {
  using namespace detail;
  const auto rest = optionals<takes_functor, takes_out>(options, x, y);
  using T = ElementOf<A>;
  auto op = rest.functor_or(std::minus<>{});
  return rest.template buffers<1, T>(
      combine_neighbours(erased(a), operator_on<T>(op), rest.template to<T>()));
}

/// `inclusive_scan_by_key(keys, values[, op][, out])`: an `inclusive_scan` of the values of each
/// run of keys.
template <detail::HostPull K, detail::HostPull V, class X = detail::Omitted,
          class Y = detail::Omitted>
auto inclusive_scan_by_key(const K& keys, const V& values, const X& x = {}, const Y& y = {},
                           detail::CallOptions options = {}) {
  using namespace detail;
  const auto rest = optionals<takes_functor, takes_out>(options, x, y);
  using T = typename decltype(rest)::template Widened<SumOf<ElementOf<V>>>;
  auto op = rest.functor_or(std::plus<>{});
  return rest.template buffers<1, T>(
      scan_runs(erased(keys), erased(values), nullptr, operator_on<T>(op), rest.template to<T>()));
}

/// `exclusive_scan_by_key(keys, values, start[, op][, out])`: an `exclusive_scan` of the values of
/// each run of keys.
template <detail::HostPull K, detail::HostPull V, class Start = detail::SumOf<detail::ElementOf<V>>,
          class X = detail::Omitted, class Y = detail::Omitted>
auto exclusive_scan_by_key(const K& keys, const V& values, const Start& start, const X& x = {},
                           const Y& y = {}, detail::CallOptions options = {}) {
  using namespace detail;
  const auto rest = optionals<takes_functor, takes_out>(options, x, y);
  using T = typename decltype(rest)::template Widened<SumOf<ElementOf<V>, Start>>;
  auto op = rest.functor_or(std::plus<>{});
  const T first = host_cast<T>(start);
  return rest.template buffers<1, T>(
      scan_runs(erased(keys), erased(values), &first, operator_on<T>(op), rest.template to<T>()));
}

/// `expand(a, counts[, out][, count])`: each `a[i]`, repeated `counts[i]` times. A negative count
/// makes the next wait throw.
template <detail::HostPull A, detail::HostPull C, class X = detail::Omitted,
          class Y = detail::Omitted>
  requires detail::IndexArray<C>
auto expand(const A& a, const C& counts, const X& x = {}, const Y& y = {},
            detail::CallOptions options = {}) {
  using namespace detail;
  const auto rest = optionals<takes_out, takes_count>(options, x, y);
  return rest.template counted<ElementOf<A>>(
      repeat_each(erased(a), erased(counts), rest.template to<ElementOf<A>>()));
}

void expand(const detail::OnHost auto&, const detail::NoIndexArray auto&, const auto&...)
    KNAP_DETAIL_MISTAKE("the counts of expand are integers");

}  // namespace knap
