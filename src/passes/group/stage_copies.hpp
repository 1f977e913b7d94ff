// A `workgroup::copy` whose source reads its destination must give the result of reading first.
// Such a copy writes to a shadow of the destination, and after a barrier moves that into place.
//
// The tracer brackets each copy's stores by two implicit loops, which assign the destination's
// elements to themselves. This pass turns the first into one that fills the shadow and the second
// into the one that empties it, or else removes both.
#pragma once

#include "ir/ir.hpp"

namespace knap::passes {

void stage_copies(ir::Module& module);

}  // namespace knap::passes
