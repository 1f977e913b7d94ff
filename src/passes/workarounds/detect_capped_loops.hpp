// Older lavapipe allows a subgroup 65,535 loop iterations in total, and then silently ends every
// loop after one iteration. This pass ends the kernel with a loop of two iterations, and asserts
// that both ran.
#pragma once

#include "ir/ir.hpp"

namespace knap::passes {

/// Whether the module has a loop, or an atomic that may be legalised into one.
bool may_loop(const ir::Module& module);

void detect_capped_loops(ir::Module& module);

}  // namespace knap::passes
