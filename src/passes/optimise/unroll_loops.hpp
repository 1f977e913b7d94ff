#pragma once

#include "passes/builder.hpp"

namespace knap::passes {

/// Unrolls each counted loop that asks for it, into a loop over blocks of iterations and a loop
/// over those that are left. A loop stays whole if it has a jump of its own or declares shared
/// memory.
Function unroll_loops(const Function& function);

inline bool asks_to_be_unrolled(const Op& op) { return op.code == Opcode::for_ && op.index > 1; }

}  // namespace knap::passes
