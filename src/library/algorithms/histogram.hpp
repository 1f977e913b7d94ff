#pragma once

#include "library/graph/array_call.hpp"

namespace knap::library {

/// Adds to `totals`, a span of 32- or 64-bit integers. Each scalar of an element names a bin to
/// increment. With `is_weighted`, an element is instead a bin and the amount to add.
void add_to_bins(const ArrayCall& call, const HostArray& in, bool is_weighted,
                 const HostArray& totals);

}  // namespace knap::library
