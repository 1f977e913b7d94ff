// Dead-code elimination. Removes the values, slots, assignments, branches and loops that no side
// effect depends on, and the functions that nothing calls.
#pragma once

#include "ir/ir.hpp"

namespace knap::passes {

ir::Function remove_dead_code(ir::Function function);
void remove_dead_functions(ir::Module& module);

}  // namespace knap::passes
