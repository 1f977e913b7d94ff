// Rejects a kernel that needs a feature which its target neither has nor can emulate. The error
// names the line that needs the feature.
#pragma once

#include "ir/ir.hpp"
#include "knap/target.hpp"

namespace knap::passes {

void check_features(const ir::Module& module, const Target& target);

}  // namespace knap::passes
