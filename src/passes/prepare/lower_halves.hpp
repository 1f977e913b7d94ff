// Removes the 16-bit float types, which traced IR only moves and converts. Values become their bit
// patterns, and conversions become the target's instructions or integer arithmetic, so no later
// pass sees these types.
#pragma once

#include "ir/ir.hpp"
#include "knap/target.hpp"

namespace knap::passes {

void lower_halves(ir::Module& module, const Target& target);

}  // namespace knap::passes
