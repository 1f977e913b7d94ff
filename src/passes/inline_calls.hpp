// Inlines the functions that use ids, shared arrays, barriers or subgroups. Those that remain see
// only their arguments and memory, so no later pass has to look through a call.
#pragma once

#include "ir/ir.hpp"

namespace knap::passes {

void inline_group_functions(ir::Module& module);

}  // namespace knap::passes
