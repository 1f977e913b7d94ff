// Older lavapipe gives all the loops of a subgroup 65,535 rounds between them, and then silently
// ends each after one round. This pass ends the kernel with a loop of two rounds, and an assertion
// that it had both.
#pragma once

#include "ir/ir.hpp"

namespace knap::passes {

/// Also by an atomic that may become a loop.
bool may_loop(const ir::Module& module);

void detect_capped_loops(ir::Module& module);

}  // namespace knap::passes
