// Works around two PoCL bugs. First, one item may branch for the whole group if the two paths
// rejoin only outside a branch or loop that contains a barrier. So divergent jumps out of such
// regions become flags, and each such region gets a barrier at its end and another after it.
// Second, in a kernel with barriers PoCL adds its own to any loop that looks uniform, with the same
// risk. So every other loop is made to look divergent.
#pragma once

#include "ir/ir.hpp"

namespace knap::passes {

void close_with_barriers(ir::Module& module);

}  // namespace knap::passes
