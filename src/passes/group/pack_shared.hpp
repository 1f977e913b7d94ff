// Lets the shared arrays that knap allocates reuse each other's memory. Two arrays may share memory
// if their live ranges are disjoint and every path between them already has a barrier, so this pass
// adds no barriers.
#pragma once

#include "ir/ir.hpp"

namespace knap::passes {

ir::Function pack_shared(const ir::Function& kernel);

}  // namespace knap::passes
