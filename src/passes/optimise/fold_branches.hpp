// Removes unreachable code: the untaken side of a constant branch, a loop with no iterations, and
// whatever follows a jump.
#pragma once

#include "passes/builder.hpp"

namespace knap::passes {

/// A quick test that saves the rewrite in the usual case.
bool has_foldable_branches(const Function& function);
Function fold_branches(const Function& function);

}  // namespace knap::passes
