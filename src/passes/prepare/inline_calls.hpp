// Inlines the functions that use ids, shared arrays, barriers, subgroups or the log. The remaining
// functions depend only on their arguments and on memory, so no later pass has to look through a
// call.
#pragma once

#include "ir/ir.hpp"
#include "knap/target.hpp"

namespace knap::passes {

void inline_calls(ir::Module& module, const Target& target);

}  // namespace knap::passes
