// Merging sorted arrays, and operations on them as sets. `order` is that of `sort`, by which both
// arrays must be sorted. If they are not, the result is some of their elements.
//
// These are array calls, under the rules of algorithms.hpp. Arguments in square brackets are
// optional, and options may follow them; see "Optional arguments" there. `knap/knap.hpp` does not
// include this header.
#pragma once

#include "knap/detail/optionals.hpp"

namespace knap {

namespace detail {

enum class MergeKind : uint8_t { all, either, both, only_first, only_one };

/// Each pair of arrays is keys and values, of which the values may be null.
Results merge_arrays(MergeKind kind, const std::array<HostArray, 2>& a,
                     const std::array<HostArray, 2>& b, const Order& order, const Destination& to);

template <class A, class B, class... Given>
auto set_operation(MergeKind kind, const A& a, const B& b, const CallOptions& options,
                   const Given&... given) {
  check_same_element_type<A, B>();
  using T = ElementOf<A>;
  const auto rest = optionals<takes_functor, takes_out, takes_count>(options, given...);
  auto order = rest.functor_or(Ascending{});
  return rest.template counted<T>(
      merge_arrays(kind, {erased(a)}, {erased(b)}, order_of<T>(order), rest.template to<T>()));
}

}  // namespace detail

/// `merge(a, b[, order][, out])`: all the elements in order. Of equal elements, those of `a` come
/// first.
template <detail::OnHost A, detail::OnHost B, class X = detail::Omitted, class Y = detail::Omitted>
auto merge(const A& a, const B& b, const X& x = {}, const Y& y = {},
           detail::CallOptions options = {}) {
  using namespace detail;
  const auto rest = optionals<takes_functor, takes_out>(options, x, y);
  check_same_element_type<A, B>();
  using T = ElementOf<A>;
  auto order = rest.functor_or(Ascending{});
  return rest.template buffers<1, T>(merge_arrays(MergeKind::all, {erased(a)}, {erased(b)},
                                                  order_of<T>(order), rest.template to<T>()));
}

/// `merge_by_key(keys_a, values_a, keys_b, values_b[, order][, out])`: the merged keys, and their
/// values.
template <detail::HostPull K, detail::HostPull V, detail::HostPull L, detail::HostPull W,
          class X = detail::Omitted, class Y = detail::Omitted>
auto merge_by_key(const K& keys_a, const V& values_a, const L& keys_b, const W& values_b,
                  const X& x = {}, const Y& y = {}, detail::CallOptions options = {}) {
  using namespace detail;
  const auto rest = optionals<takes_functor, takes_out>(options, x, y);
  static_assert(
      std::same_as<ElementOf<K>, ElementOf<L>> && std::same_as<ElementOf<V>, ElementOf<W>>,
      "knap: merge_by_key takes the keys and values of one array, and then those of the other, "
      "with the same types");
  using Key = ElementOf<K>;
  using Value = ElementOf<V>;
  auto order = rest.functor_or(Ascending{});
  return rest.template buffers<1, Key, Value>(merge_arrays(
      MergeKind::all, {erased(keys_a), erased(values_a)}, {erased(keys_b), erased(values_b)},
      order_of<Key>(order), rest.template to<Key, Value>()));
}

// Sets. These treat duplicates as the standard library does. Take a value that `a` has m times and
// `b` has n times.

/// `set_union(a, b[, order][, out][, count])`: the m of `a`, and then the last n - m of `b`.
template <detail::OnHost A, detail::OnHost B, class X = detail::Omitted, class Y = detail::Omitted,
          class Z = detail::Omitted>
auto set_union(const A& a, const B& b, const X& x = {}, const Y& y = {}, const Z& z = {},
               detail::CallOptions options = {}) {
  return detail::set_operation(detail::MergeKind::either, a, b, options, x, y, z);
}

/// `set_intersection(a, b[, order][, out][, count])`: the first min(m, n) of `a`.
template <detail::OnHost A, detail::OnHost B, class X = detail::Omitted, class Y = detail::Omitted,
          class Z = detail::Omitted>
auto set_intersection(const A& a, const B& b, const X& x = {}, const Y& y = {}, const Z& z = {},
                      detail::CallOptions options = {}) {
  return detail::set_operation(detail::MergeKind::both, a, b, options, x, y, z);
}

/// `set_difference(a, b[, order][, out][, count])`: the last m - n of `a`.
template <detail::OnHost A, detail::OnHost B, class X = detail::Omitted, class Y = detail::Omitted,
          class Z = detail::Omitted>
auto set_difference(const A& a, const B& b, const X& x = {}, const Y& y = {}, const Z& z = {},
                    detail::CallOptions options = {}) {
  return detail::set_operation(detail::MergeKind::only_first, a, b, options, x, y, z);
}

/// `set_symmetric_difference(a, b[, order][, out][, count])`: the last m - n of `a`, or the last
/// n - m of `b`.
template <detail::OnHost A, detail::OnHost B, class X = detail::Omitted, class Y = detail::Omitted,
          class Z = detail::Omitted>
auto set_symmetric_difference(const A& a, const B& b, const X& x = {}, const Y& y = {},
                              const Z& z = {}, detail::CallOptions options = {}) {
  return detail::set_operation(detail::MergeKind::only_one, a, b, options, x, y, z);
}

}  // namespace knap
