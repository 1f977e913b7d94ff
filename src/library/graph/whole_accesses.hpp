#pragma once

#include "library/graph/array_call.hpp"

namespace knap::library {

/// The same array. On a GPU, its spans of two 32-bit scalars are accessed as 64-bit words. A launch
/// would otherwise join the two accesses only if all its rows started on 16 bytes. The result hides
/// its spans, so it is only for passing to a kernel.
HostArray with_whole_accesses(const ArrayCall& call, const HostArray& a);

}  // namespace knap::library
