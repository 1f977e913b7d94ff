// Loop fission at barriers. A CPU runs a group's subgroups one after another, so the code between
// two barriers, a phase, becomes a loop over the subgroups. Branches and loops that contain
// barriers stay outside those loops. Whatever is live across phases gets a copy for each subgroup.
#pragma once

#include "ir/ir.hpp"

namespace knap::passes {

ir::Function split_phases(const ir::Function& kernel, int subgroups);

}  // namespace knap::passes
