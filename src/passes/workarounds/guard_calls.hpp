// A warp that loops over an atomic lets its waiting lanes run on. ptxas 13.0 then keeps them from
// overwriting the loop's uniform registers, unless the kernel also has a barrier and a subroutine
// that is called from two places. It is not misled by calls that may be skipped, so each call gets
// a condition that always holds. A 64-bit division is such a call too.
#pragma once

#include "passes/builder.hpp"

namespace knap::passes {

bool may_loop_over_atomics(const ir::Module& module);
Function guard_calls(const Function& function, const ir::Module& module);

}  // namespace knap::passes
