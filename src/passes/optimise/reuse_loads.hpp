// Merges a load with an equal earlier one, unless something between may have changed that memory.
#pragma once

#include "passes/builder.hpp"

namespace knap::passes {

Function reuse_loads(const Function& function, bool disjoint_parameters);

}  // namespace knap::passes
