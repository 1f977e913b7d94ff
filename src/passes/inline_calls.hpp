// Inlines the functions that use ids, shared arrays, barriers, subgroups or the log. Those that
// remain see only their arguments and memory, so no later pass has to look through a call.
#pragma once

#include "ir/ir.hpp"

namespace knap::passes {

void inline_group_functions(ir::Module& module, bool inline_all);

}  // namespace knap::passes
