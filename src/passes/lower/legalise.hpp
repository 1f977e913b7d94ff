// Rewrites what a target lacks, or leaves undefined, into what it has, so that every operation
// means there what ir/meaning.hpp says. Guards that the facts make needless fold away.
#pragma once

#include "knap/target.hpp"
#include "passes/builder.hpp"

namespace knap::passes {

Function legalise(const Function& function, const ir::Module& module, const Target& target);

}  // namespace knap::passes
