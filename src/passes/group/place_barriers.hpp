// Each of a group's array operations offers a barrier before itself and one after. This keeps an
// offer only where it is the last one between two accesses that are not proved to be
// independent. If they are to different arguments, only a launch whose views overlap has it.
#pragma once

#include "ir/ir.hpp"

namespace knap::passes {

ir::Function place_barriers(const ir::Module& module);

}  // namespace knap::passes
