// Joins an item's loads, or stores, of neighbouring scalars into one access of up to 16 bytes,
// where nothing between them can tell.
#pragma once

#include "passes/builder.hpp"
#include "passes/variant.hpp"

namespace knap::passes {

/// On a GPU they must be known to be aligned.
Function widen_for_gpu(const Function& kernel, const Variant& variant, bool also_shared);

/// On a CPU they are those that each lane would otherwise make one by one.
Function widen_for_cpu(const ir::Module& module, const Function& function, bool disjoint_parameters,
                       int lanes);

}  // namespace knap::passes
