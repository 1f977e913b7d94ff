// The tracer only moves and converts 16-bit floats. Here they become their bits, and conversions
// become the target's instructions or integer arithmetic, so no later pass knows the types.
#pragma once

#include "ir/ir.hpp"
#include "knap/target.hpp"

namespace knap::passes {

void lower_halves(ir::Module& module, const Target& target);

}  // namespace knap::passes
