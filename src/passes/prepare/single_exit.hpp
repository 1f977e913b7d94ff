// Lets a function's body be put inside other code, by turning its returns into structured jumps.
#pragma once

#include "ir/ir.hpp"

namespace knap::passes {

/// The same function with no `return_`, except one at the very end if it has results.
ir::Function with_single_exit(ir::Function function);

}  // namespace knap::passes
