// Reductions and scans for `Math::reproducible`. Each item folds a set of elements that depends
// only on the size, and the totals are folded in the same way, so the result does not depend on
// groups, subgroups or cores. Programs rely on the resulting bits: the order must never change.
#pragma once

#include "library/algorithms/fold.hpp"

namespace knap::library {

inline bool needs_fixed_order(const ArrayCall& call, const Layout& layout) {
  return call.options.math == Math::reproducible && has_floats(layout);
}

/// Each element of `out` gets the total of `length` elements.
void reduce_in_fixed_order(const Reduction& reduction, const HostArray& in, const HostArray& out,
                           int64_t length);

/// The scan is inclusive if `start` has no scalars.
void scan_in_fixed_order(const ArrayCall& call, const HostArray& in, const HostArray& out,
                         const HostValue& start, const std::shared_ptr<const tracing::Lambda>& op);

}  // namespace knap::library
