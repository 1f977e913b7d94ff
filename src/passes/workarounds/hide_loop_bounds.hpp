// When NVIDIA's compilers unroll a loop, they drop the sign from a bound that they have reduced to
// `-x`, and the loop ends early or never. So a bound that could be one gets a zero added, which
// they cannot see through. Other bounds are left, since their ranges help to count the rounds.
#pragma once

#include "passes/builder.hpp"

namespace knap::passes {

Function hide_loop_bounds(const Function& function);

}  // namespace knap::passes
