// Integer narrowing. Indices have 64 bits, which costs a GPU two registers and a CPU half its
// lanes. This pass uses 32 bits for whatever is proved to fit, and for the address arithmetic of
// small arrays.
#pragma once

#include "passes/builder.hpp"

namespace knap::passes {

/// With `has_wide_offsets`, a constant that is added to a truncated index is added in 64 bits.
Function narrow(const Function& function, bool small_views, bool has_wide_offsets = false);

}  // namespace knap::passes
