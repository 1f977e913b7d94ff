#pragma once

#include "library/graph/array_call.hpp"

namespace knap::library {

/// A lazy array with the lower or upper bound in `sorted` of each of `values`. Both are readable
/// and have rank 1.
HostArray bounds_in(const ArrayCall& call, const HostArray& sorted, const HostArray& values,
                    const detail::Order& order, bool is_upper);

}  // namespace knap::library
