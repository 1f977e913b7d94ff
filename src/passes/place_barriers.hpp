// Each of a group's array operations offers a barrier before itself and one after. This keeps an
// offer only where it is the last one between two accesses that need ordering.
#pragma once

#include "ir/ir.hpp"

namespace knap::passes {

ir::Function place_barriers(const ir::Function& kernel, int group_size);

}  // namespace knap::passes
