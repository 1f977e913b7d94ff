// Reductions and scans whose operands or destination a tape follows.
#pragma once

#include "library/algorithms/fold.hpp"
#include "library/tape/following.hpp"

namespace knap::library::tape {

/// As `reduce_into`. If there are several rows, `in` has rank 2 or 3.
void reduce_rows(const Reduction& reduction, const HostArray& in, const HostArray& out);

/// Scans along one axis. The arrays have one shape, and may be the same.
void scan_axis(const ArrayCall& call, const HostArray& in, int axis, const void* start,
               const Callable& op, const HostArray& out);

/// Notes that detached work has added each value to the element of `totals` at its bin, if there is
/// one. `binned` has rank 1, and an element is a bin and a value. `totals` is new memory.
void note_sums(const ArrayCall& call, const HostArray& binned, const HostArray& totals);

}  // namespace knap::library::tape
