#pragma once

#include "library/graph/array_call.hpp"

namespace knap::library {

/// Adds to `totals`, a span of 32- or 64-bit integers. Each scalar of an element is a bin to add 1
/// to; or if it `is_weighted`, an element is a bin and what to add.
void add_to_bins(const ArrayCall& call, const HostArray& in, bool is_weighted,
                 const HostArray& totals);

}  // namespace knap::library
