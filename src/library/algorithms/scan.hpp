#pragma once

#include "library/graph/array_call.hpp"

namespace knap::library {

/// Scans `in` into `out`. Both have rank 1, and they may be the same array. The scan is inclusive
/// if `start` is null.
void scan_into(const ArrayCall& call, const HostArray& in, const HostArray& out, const void* start,
               const std::shared_ptr<const tracing::Lambda>& op);

}  // namespace knap::library
