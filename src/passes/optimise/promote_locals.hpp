// Replaces a read of a slot by the value that the slot is known to hold. A slot that is left with
// no reads is dead code.
#pragma once

#include "passes/builder.hpp"

namespace knap::passes {

Function promote_locals(const Function& function);

}  // namespace knap::passes
