#pragma once

#include "library/graph/array_call.hpp"

namespace knap::library {

/// Stream compaction. Writes the kept elements to the start of `out`, as far as they fit,
/// and their number to `count`.
void compact(const ArrayCall& call, const HostArray& in, const HostArray& out,
             const HostArray& count);

}  // namespace knap::library
