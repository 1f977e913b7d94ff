// Lets the shared arrays that knap makes take over each other's memory. Two may if their lives do
// not overlap and every path from one to the other has a barrier already, so this adds none.
#pragma once

#include "ir/ir.hpp"

namespace knap::passes {

ir::Function pack_shared(const ir::Function& kernel);

}  // namespace knap::passes
