// Works around two PoCL bugs. First, where control flow can pass a barrier by, one item may take a
// later branch for the whole group. So every barrier is made unconditional: a branch or loop that
// holds one becomes a flag, which guards the code between its barriers, and such a loop is tested
// only at its bottom. Second, in a kernel with barriers PoCL adds its own to any loop that looks
// uniform, with the same risk. So every other loop is made to look divergent.
#pragma once

#include "ir/ir.hpp"

namespace knap::passes {

void unnest_barriers(ir::Module& module);

}  // namespace knap::passes
