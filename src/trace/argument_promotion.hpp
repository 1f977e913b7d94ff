#pragma once

#include "ir/ir.hpp"

namespace knap::tracing {

/// Argument promotion. Whether a function that takes references to elements behaves the same if the
/// elements are copied in at the call and the writable ones are copied out at the return, which is
/// cheaper.
bool can_promote_elements(const ir::Module& module, const ir::Function& function);

}  // namespace knap::tracing
