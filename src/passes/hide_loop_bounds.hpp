// NVIDIA's Vulkan compiler drops the sign from a loop's bound that it can reduce to `-x`, and the
// loop then ends early or never. Each computed bound gets a zero added that it cannot see through.
#pragma once

#include "passes/builder.hpp"

namespace knap::passes {

Function hide_loop_bounds(const Function& function);

}  // namespace knap::passes
