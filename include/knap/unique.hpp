// Removing repeated neighbours from an array. `knap/knap.hpp` does not include this header.
#pragma once

#include "knap/algorithms.hpp"

namespace knap {

namespace detail {
HostArray first_of_runs(const HostArray& a, const Apply& equal, SourceLocation here);
}

/// The first element of each run of equal neighbours, in order. Two elements are equal if all their
/// members are, so a NaN equals nothing. The result is a lazy push array, as that of `filter` is:
/// `unique` runs nothing and does not wait, and `evaluate`, `copy` or `sum` computes it.
template <detail::OnHost A>
LazyPush<detail::ElementOf<A>> unique(const A& a, detail::Caller here = {}) {
  return LazyPush<detail::ElementOf<A>>(detail::first_of_runs(detail::erased(a), {}, here));
}

/// The same, but an element is dropped if `equal(the element before it, the element)` is true.
template <detail::OnHost A, class Equal>
LazyPush<detail::ElementOf<A>> unique(const A& a, Equal equal, detail::Caller here = {}) {
  using T = detail::ElementOf<A>;
  return LazyPush<T>(
      detail::first_of_runs(detail::erased(a), detail::applier<bool, T, T>(std::ref(equal)), here));
}

}  // namespace knap
