#pragma once

#include "library/graph/array_call.hpp"

namespace knap::library {

/// Writes the elements that are kept to the start of `out`, which has room, and their number to
/// `count`.
void compact(const ArrayCall& call, const HostArray& in, const HostArray& out,
             const HostArray& count);

}  // namespace knap::library
