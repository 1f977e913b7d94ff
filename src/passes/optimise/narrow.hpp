// Indices mean 64 bits, which cost a GPU two registers and a CPU half its lanes. This computes in
// 32 bits whatever is proved to fit, and the address arithmetic of small arrays.
#pragma once

#include "passes/builder.hpp"

namespace knap::passes {

Function narrow(const Function& function, bool small_views);

}  // namespace knap::passes
