#pragma once

#include "library/algorithms/fold.hpp"

namespace knap::library {

Reduction reduction_of(const ArrayCall& call, detail::Start start, const Callable& op);

/// Each element of `out` gets the total of `length` elements. If `in` has rank 2 or 3,
/// those are its rows, and its first dimension of three must not be its fastest.
void reduce_into(const Reduction& reduction, const HostArray& in, const HostArray& out,
                 int64_t length);

}  // namespace knap::library
