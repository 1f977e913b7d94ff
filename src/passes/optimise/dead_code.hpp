// Removes what no effect depends on: values, slots, assignments, whole branches and loops, and
// functions that nothing calls.
#pragma once

#include "ir/ir.hpp"

namespace knap::passes {

ir::Function remove_dead_code(ir::Function function);
void remove_dead_functions(ir::Module& module);

}  // namespace knap::passes
