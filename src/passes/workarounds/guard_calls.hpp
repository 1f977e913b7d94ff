// Works around a ptxas bug. A warp that loops over an atomic lets its waiting lanes run ahead.
// ptxas 13.0 keeps those lanes from overwriting the loop's uniform registers, except when the
// kernel also has a barrier and a subroutine that is called from two places. Conditional calls do
// not trigger the bug, so each call gets a condition that always holds. A 64-bit division counts as
// a call.
#pragma once

#include "passes/builder.hpp"

namespace knap::passes {

bool may_loop_over_atomics(const ir::Module& module);
Function guard_calls(const Function& function, const ir::Module& module);

}  // namespace knap::passes
