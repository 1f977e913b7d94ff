// Turns `print`, `assert_` and, in a checked kernel, the bounds of accesses into plain atomics and
// stores on the device's log, so that no back end knows of them. It folds nothing, since the check
// device runs its result.
#pragma once

#include "ir/ir.hpp"

namespace knap::passes {

/// Whether a launch needs the log.
bool uses_log(const ir::Module& module);
/// The same, leaving out knap's own assertions.
bool has_users_reports(const ir::Module& module);

void lower_reports(ir::Module& module);

}  // namespace knap::passes
