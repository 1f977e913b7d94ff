// If-conversion for CPUs. A CPU runs a subgroup as the lanes of one vector, so all lanes follow one
// path. This pass turns divergent control flow into masks: a branch runs if any lane takes it, an
// assignment becomes a blend, and an access gets the mask as its guard. No code runs with an empty
// mask. A function gains its caller's mask as a last parameter.
#pragma once

#include "passes/builder.hpp"

namespace knap::passes {

void predicate(ir::Module& module, int lanes);

}  // namespace knap::passes
