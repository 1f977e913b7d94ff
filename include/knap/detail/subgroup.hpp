// The type-erased interface to shuffles, reductions and scans within a subgroup.
#pragma once

#include "knap/detail/apply.hpp"

namespace knap::detail {

/// Shuffles each scalar of `value`.
template <class T>
Var<T> shuffled(Shuffle mode, const Var<T>& value, const Var<int>& amount, SourceLocation here) {
  at(here);
  Scalars scalars = scalars_of(value);
  for (ScalarRef& ref : scalars) ref = shuffle(mode, ref, amount.knap_ref());
  return Var<T>(Adopt(scalars));
}

/// The type-erased forms of `subgroup::reduce` and `subgroup::inclusive_scan`.
Scalars reduce_lanes(const Scalars& value, const Apply& op);
Scalars scan_lanes(const Scalars& value, const Apply& op);

}  // namespace knap::detail
