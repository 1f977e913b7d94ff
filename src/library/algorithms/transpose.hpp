#pragma once

#include "library/graph/array_call.hpp"

namespace knap::library {

/// Copies between arrays of one shape that are contiguous along different dimensions. Returns
/// false, and does nothing, if a plain copy is better or is required.
bool copy_by_tiles(const ArrayCall& call, const HostArray& from, const HostArray& to);

}  // namespace knap::library
