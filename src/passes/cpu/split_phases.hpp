// A CPU runs a group's subgroups one after another, so the code between two barriers, a phase,
// becomes a loop over them. Branches and loops that hold barriers stay outside those loops, and
// whatever lives from one phase to another gets a copy for each subgroup.
#pragma once

#include "ir/ir.hpp"

namespace knap::passes {

ir::Function split_phases(const ir::Function& kernel, int subgroups);

}  // namespace knap::passes
