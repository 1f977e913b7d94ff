#pragma once

#include "library/algorithms/fold.hpp"

namespace knap::library {

/// Each element of `out` gets the total of `length` elements. If `in` has a higher rank than 1,
/// those are its rows.
void reduce_into(const Reduction& reduction, const HostArray& in, const HostArray& out,
                 int64_t length);

}  // namespace knap::library
