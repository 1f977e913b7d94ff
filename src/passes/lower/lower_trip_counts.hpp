#pragma once

#include "ir/ir.hpp"

namespace knap::passes {

/// Rewrites each loop whose counter might still overflow so that it counts its iterations instead.
void lower_trip_counts(ir::Module& module);

}  // namespace knap::passes
