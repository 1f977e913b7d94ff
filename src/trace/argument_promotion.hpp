#pragma once

#include "ir/ir.hpp"

namespace knap::trace {

/// For a function that takes references to elements: whether it would do the same if those were
/// copied in at the call, and the writable ones out at the return. That is cheaper.
bool can_promote_elements(const ir::Module& module, const ir::Function& function);

}  // namespace knap::trace
