// Inlines the functions that use ids, shared arrays, barriers, subgroups or the log. Those that
// remain see only their arguments and memory, so no later pass has to look through a call.
#pragma once

#include "ir/ir.hpp"
#include "knap/target.hpp"

namespace knap::passes {

void inline_calls(ir::Module& module, const Target& target);

}  // namespace knap::passes
