// A CPU can run a kernel with an item in each lane, or one item at a time. Which is faster may
// depend on the data, so a doubtful kernel is compiled both ways, and the driver times them.
#pragma once

#include "ir/ir.hpp"
#include "knap/target.hpp"

namespace knap::passes {

/// Whether `prepared` can run one item at a time, and that might beat `in_lanes`, its lowered form.
bool deserves_scalar_schedule(const ir::Module& prepared, const ir::Module& in_lanes,
                              const Target& target);

}  // namespace knap::passes
