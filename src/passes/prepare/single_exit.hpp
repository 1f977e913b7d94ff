// Turns a function's returns into structured jumps, so that its body can be inlined in other code.
#pragma once

#include "ir/ir.hpp"

namespace knap::passes {

/// The same function with no `return_`, except one at the very end if it has results.
ir::Function with_single_exit(ir::Function function);

}  // namespace knap::passes
