// Joins an item's loads, or stores, of neighbouring scalars into one access of up to 16 bytes,
// where they are known to be aligned and nothing between them can tell.
#pragma once

#include "passes/builder.hpp"
#include "passes/variant.hpp"

namespace knap::passes {

Function widen_accesses(const Function& kernel, const Variant& variant, bool also_shared);

}  // namespace knap::passes
