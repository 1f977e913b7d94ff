// Refuses a kernel that needs what its target neither has nor can emulate, at the line that does.
#pragma once

#include "ir/ir.hpp"
#include "knap/target.hpp"

namespace knap::passes {

void check_features(const ir::Module& module, const Target& target);

}  // namespace knap::passes
