// Putting elements in another order, and choosing the greatest. None of these changes its input,
// but `out` may be the input.
//
// These are array calls, under the rules of algorithms.hpp. Arguments in square brackets are
// optional, and options may follow them; see "Optional arguments" there. `knap/knap.hpp` does not
// include this header.
#pragma once

#include "knap/axes.hpp"

namespace knap {

namespace detail {

/// The count is that of the elements that pass.
Results partition_array(const HostArray& a, const Callable& test, const Destination& to);
Results sorting_positions(const HostArray& a, int64_t axis, const Order& order,
                          const Destination& to);
Results first_in_order(const HostArray& a, int64_t k, int64_t axis, const Order& order,
                       const Destination& to);
Results shuffle_rows(const HostArray& a, uint64_t seed, const Destination& to);

}  // namespace detail

/// `partition(a, test[, out][, count])`: the elements for which `test` is true and then the others,
/// both in their old order. The count is that of the first kind. Without `out`, this waits and
/// returns a `Buffer` and the count.
template <detail::OnHost A, class Test, class X = detail::Omitted, class Y = detail::Omitted>
auto partition(const A& a, Test test, const X& x = {}, const Y& y = {},
               detail::CallOptions options = {}) {
  using namespace detail;
  const auto rest = optionals<takes_out, takes_count>(options, x, y);
  using T = ElementOf<A>;
  const Results results =
      partition_array(erased(a), callable<bool, T>(std::ref(test)), rest.template to<T>());
  if constexpr (decltype(rest)::has_out) {
    return rest.template counted<T>(results);
  } else {
    return std::pair(Buffer<T>(results.arrays[0]), results.count);
  }
}

/// `argsort(a[, axis][, order][, out])`: the positions of the elements, in the order in which
/// `sort` would put them. Each line along `axis`, which is the last by default, is taken by itself.
template <detail::OnHost A, class X = detail::Omitted, class Y = detail::Omitted>
auto argsort(const A& a, Axes<1> axis, const X& x = {}, const Y& y = {},
             detail::CallOptions options = {}) {
  using namespace detail;
  const auto rest = optionals<takes_functor, takes_out>(options, x, y);
  auto order = rest.functor_or(Ascending{});
  return rest.template buffers<rank_of<A>, int64_t>(sorting_positions(
      erased(a), axis.knap_axes[0], order_of<ElementOf<A>>(order), rest.template to<int64_t>()));
}
template <detail::OnHost A, class X = detail::Omitted, class Y = detail::Omitted>
auto argsort(const A& a, const X& x = {}, const Y& y = {}, detail::CallOptions options = {}) {
  return knap::argsort(a, Axes{-1}, x, y, options);
}

/// `top_k(a, k[, axis][, order][, out])`: the first `k` elements that `sort` would give, and their
/// positions. `order` defaults to `descending`, so the greatest is first, and the earlier of
/// equals. Each line along `axis`, which is the last by default, is taken by itself. If a line is
/// shorter than `k`, all of it is given. Throws if `k` is negative.
template <detail::OnHost A, class X = detail::Omitted, class Y = detail::Omitted>
auto top_k(const A& a, detail::Size k, Axes<1> axis, const X& x = {}, const Y& y = {},
           detail::CallOptions options = {}) {
  using namespace detail;
  const auto rest = optionals<takes_functor, takes_out>(options, x, y);
  using T = ElementOf<A>;
  auto order = rest.functor_or(descending);
  return rest.template buffers<rank_of<A>, T, int64_t>(first_in_order(
      erased(a), k.value, axis.knap_axes[0], order_of<T>(order), rest.template to<T, int64_t>()));
}
template <detail::OnHost A, class X = detail::Omitted, class Y = detail::Omitted>
auto top_k(const A& a, detail::Size k, const X& x = {}, const Y& y = {},
           detail::CallOptions options = {}) {
  return knap::top_k(a, k, Axes{-1}, x, y, options);
}

/// `shuffle(a, seed[, out])`: the elements in a random order, or the rows if `a` has several
/// dimensions. The order depends only on `seed` and the size, and is the same on every device.
template <detail::OnHost A, class X = detail::Omitted>
[[nodiscard]] auto shuffle(const A& a, uint64_t seed, const X& x = {},
                           detail::CallOptions options = {}) {
  using namespace detail;
  const auto rest = optionals<takes_out>(options, x);
  return rest.template buffers<rank_of<A>, ElementOf<A>>(
      shuffle_rows(erased(a), seed, rest.template to<ElementOf<A>>()));
}

}  // namespace knap
