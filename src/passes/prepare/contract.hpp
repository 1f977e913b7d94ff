// Contraction: turns `a * b + c` into one fused multiply-add. The vendors' compilers are told not
// to, since what they fuse depends on the code around it, and two kernels that share a lambda would
// then disagree. This pass runs before inlining, so a function has the same bits in every kernel.
#pragma once

#include "ir/ir.hpp"
#include "knap/target.hpp"

namespace knap::passes {

void contract(ir::Module& module, const Target& target);

/// The same operands in `Intrinsic::mad`, for a target that may split an `fma`.
ir::Op as_mad(ir::Op fma);

}  // namespace knap::passes
