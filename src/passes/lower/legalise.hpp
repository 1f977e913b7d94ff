// Legalisation: rewrites the operations that a target lacks or leaves undefined, so that every
// operation behaves as ir/semantics.hpp defines. Guards that the integer ranges prove unnecessary
// are folded away.
#pragma once

#include "knap/target.hpp"
#include "passes/builder.hpp"

namespace knap::passes {

Function legalise(const Function& function, const ir::Module& module, const Target& target);

}  // namespace knap::passes
