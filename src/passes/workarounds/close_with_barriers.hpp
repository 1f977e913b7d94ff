// PoCL lets one item branch for all if the two ways meet only outside a branch or loop that holds a
// barrier. So items' own jumps out of those become flags, and each has a barrier at its end and
// after. In a kernel with barriers, PoCL also puts its own into any loop that all items seem to run
// alike, with the same risk. So no other loop may seem so.
#pragma once

#include "ir/ir.hpp"

namespace knap::passes {

void close_with_barriers(ir::Module& module);

}  // namespace knap::passes
