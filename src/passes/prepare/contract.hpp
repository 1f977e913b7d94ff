// Contraction: turns `a * b + c` into one fused multiply-add. The vendors' compilers are told not
// to contract, because their choices depend on the surrounding code, and two kernels that share a
// lambda would then disagree. This pass runs before inlining, so a function gives the same bits in
// every kernel.
#pragma once

#include "ir/ir.hpp"
#include "knap/target.hpp"

namespace knap::passes {

void contract(ir::Module& module, const Target& target);

/// Turns an `fma` into `Intrinsic::mad` with the same operands, for a target that may split it.
ir::Op as_mad(ir::Op fma);

/// Marks each sum with what `contract` would do to it now. Copies of the function's operations then
/// round alike, whatever else comes to use their products.
void fix_fusions(ir::Function& function);

}  // namespace knap::passes
