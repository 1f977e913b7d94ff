// Load/store vectorisation: joins an item's loads, or stores, of neighbouring scalars into one
// access of up to 16 bytes, if no operation between them could observe the reordering.
#pragma once

#include "passes/builder.hpp"
#include "passes/variant.hpp"

namespace knap::passes {

/// On a GPU, accesses are joined only if they are known to be aligned.
Function widen_for_gpu(const Function& kernel, const Variant& variant, bool also_shared);

/// On a CPU, joins the accesses that would otherwise be made lane by lane.
Function widen_for_cpu(const ir::Module& module, const Function& function, bool disjoint_parameters,
                       int lanes);

}  // namespace knap::passes
