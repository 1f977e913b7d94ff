// Grouping elements by a key, or by the bin that they fall in.
//
// These are array calls, under the rules of algorithms.hpp. Arguments in square brackets are
// optional, and options may follow them; see "Optional arguments" there. `knap/knap.hpp` does not
// include this header.
#pragma once

#include "knap/detail/optionals.hpp"

namespace knap {

namespace detail {

Results totals_by_distinct_key(const HostArray& keys, const HostArray& values, const Callable& op,
                               const Destination& to);
/// The destinations are those of the order and of the offsets.
Results sort_into_buckets(const HostArray& keys, int64_t bins, const Destination& to);

/// A bound of a histogram. An integer is kept exactly.
struct Bound {
  template <Number N>
  Bound(N given) : real(static_cast<double>(given)) {
    if constexpr (std::integral<N>) {
      bits = static_cast<uint64_t>(given);
      is_integer = true;
    }
  }

  double real;
  uint64_t bits = 0;
  bool is_integer = false;
};

Results count_between_edges(const HostArray& a, const HostArray& edges, const Destination& to);
Results count_evenly(const HostArray& a, Bound low, Bound high, int64_t bins,
                     const Destination& to);

/// The type in which a histogram counts.
template <class Rest>
using CountFor = std::conditional_t<std::integral<typename Rest::template Out<int64_t>>,
                                    SumOf<typename Rest::template Out<int64_t>>, int64_t>;

}  // namespace detail

/// `group_by(keys, values[, op][, out][, count])`: the distinct keys in ascending order, and each
/// one's values combined in their old order. `op` defaults to addition. Keys that are structs are
/// ordered member by member.
template <detail::HostPull K, detail::HostPull V, class X = detail::Omitted,
          class Y = detail::Omitted, class Z = detail::Omitted>
auto group_by(const K& keys, const V& values, const X& x = {}, const Y& y = {}, const Z& z = {},
              detail::CallOptions options = {}) {
  using namespace detail;
  const auto rest = optionals<takes_functor, takes_out, takes_count>(options, x, y, z);
  using Key = ElementOf<K>;
  using T = WidenedFor<SumOf<ElementOf<V>>,
                       typename SecondOf<typename decltype(rest)::template Out<Key*>>::type>;
  auto op = rest.functor_or(std::plus<>{});
  return rest.template counted<Key, T>(totals_by_distinct_key(
      erased(keys), erased(values), operator_on<T>(op), rest.template to<Key, T>()));
}

/// `bucket(keys, bins[, order, offsets])`: sorts positions by their keys. The positions with the
/// key `b` are, in ascending order, those in `order` from `offsets[b]` up to `offsets[b + 1]`.
/// Positions whose key is not from 0 to `bins - 1` come last, after `offsets[bins]`. Returns both
/// arrays, unless they are given. Throws if `bins` is negative.
template <detail::OnHost K, class X = detail::Omitted, class Y = detail::Omitted>
  requires detail::IndexArray<K>
auto bucket(const K& keys, detail::Size bins, const X& x = {}, const Y& y = {},
            detail::CallOptions options = {}) {
  using namespace detail;
  const auto rest = optionals<takes_out, takes_count>(options, x, y);
  static_assert(AnyArray<X> == AnyArray<Y>,
                "knap: give bucket a span for the order and one for the offsets, or neither");
  return rest.template buffers<1, int64_t, int64_t>(
      sort_into_buckets(erased(keys), bins.value, rest.template to<int64_t>()));
}

void bucket(const detail::NoIndexArray auto&, const auto&...)
    KNAP_DETAIL_MISTAKE("the keys of bucket are integers; compute each element's bin first");

// Histograms of numbers. Each gives an `int64_t` for each bin. A bin holds its lower edge, and the
// last also holds its upper edge, as in NumPy. Other numbers and NaNs are not counted.

/// `histogram_even(a, low, high, bins[, out])`: `bins` bins of equal width. Throws if `bins` is
/// negative, or unless `low` and `high` are finite and `low` is below `high`.
template <detail::OnHost A, class X = detail::Omitted>
  requires detail::Number<detail::ElementOf<A>>
auto histogram_even(const A& a, detail::Bound low, detail::Bound high, detail::Size bins,
                    const X& x = {}, detail::CallOptions options = {}) {
  using namespace detail;
  const auto rest = optionals<takes_out>(options, x);
  return rest.template buffers<1, int64_t>(
      count_evenly(erased(a), low, high, bins.value, rest.template to<CountFor<decltype(rest)>>()));
}

/// `histogram_range(a, edges[, out])`: a bin between each two neighbouring edges, which must be
/// sorted. Throws if there are no edges.
template <detail::OnHost A, detail::HostPull Edges, class X = detail::Omitted>
  requires detail::Number<detail::ElementOf<A>> && detail::Number<detail::ElementOf<Edges>>
auto histogram_range(const A& a, const Edges& edges, const X& x = {},
                     detail::CallOptions options = {}) {
  using namespace detail;
  const auto rest = optionals<takes_out>(options, x);
  using T = ElementOf<A>;
  using U = ElementOf<Edges>;
  return rest.template buffers<1, int64_t>(
      count_between_edges(comparable<T, U>(a, options), comparable<U, T>(edges, options),
                          rest.template to<CountFor<decltype(rest)>>()));
}

}  // namespace knap
