// When NVIDIA's compilers unroll a loop, they drop the sign from a bound that they have reduced to
// `-x`, and the loop ends early or never. So this pass adds an opaque zero to each bound that could
// be a negation. Other bounds are left alone, because their ranges help to find the trip count.
#pragma once

#include "passes/builder.hpp"

namespace knap::passes {

Function hide_loop_bounds(const Function& function);

}  // namespace knap::passes
