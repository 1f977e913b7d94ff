// Removes what can never run: the untaken side of a constant branch, a loop with no rounds, and
// whatever follows a jump.
#pragma once

#include "passes/builder.hpp"

namespace knap::passes {

Function fold_branches(const Function& function);

}  // namespace knap::passes
