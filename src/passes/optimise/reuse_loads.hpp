// Redundant-load elimination: reuses an earlier equal load, unless an operation between the two may
// have changed that memory.
#pragma once

#include "passes/builder.hpp"

namespace knap::passes {

Function reuse_loads(const Function& function, bool disjoint_parameters);

}  // namespace knap::passes
