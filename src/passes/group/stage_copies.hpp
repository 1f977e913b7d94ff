// A `workgroup::copy` whose source reads its destination must behave as if all reads came first.
// Such a copy writes to a staging buffer (a scratch copy) of the destination, and after a barrier
// copies the staging buffer back.
//
// The tracer puts an implicit loop before and after each copy's stores. Both loops assign the
// destination's elements to themselves. This pass makes the first loop fill the staging buffer and
// the second copy it back, or removes both if no shadow is needed.
#pragma once

#include "ir/ir.hpp"

namespace knap::passes {

void stage_copies(ir::Module& module);

}  // namespace knap::passes
