#pragma once

#include "library/graph/kernel_plan.hpp"

namespace knap::library {

/// Scans `values` into `out`, starting again at each element whose flag in `heads` is true. All
/// have rank 1. The scan is inclusive if `start` is null.
void segmented_scan(const ArrayCall& call, const HostArray& values, const HostArray& heads,
                    const void* start, const Callable& op, const HostArray& out);

/// Reports bad offsets. If `is_bad` is not null, its first element, an `int`, is then set to 1.
void check_offsets(const ArrayCall& call, const HostArray& offsets, int64_t size,
                   const HostArray& is_bad);

}  // namespace knap::library
