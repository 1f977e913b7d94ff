// Lowers `print`, `assert_` and a checked kernel's bounds checks to plain atomics and stores on the
// device's log, so that no back end has to know about them. Nothing is folded, because the check
// device runs the result.
#pragma once

#include "ir/ir.hpp"

namespace knap::passes {

/// Whether a launch needs the log.
bool uses_log(const ir::Module& module);
/// As `uses_log`, but ignores knap's own assertions.
bool has_users_reports(const ir::Module& module);

void lower_reports(ir::Module& module);

}  // namespace knap::passes
