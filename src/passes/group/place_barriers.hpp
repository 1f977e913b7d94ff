// Barrier elimination. Each of a group's array operations records an optional barrier before and
// after itself. This pass keeps an optional barrier only if it is the last one between two accesses
// that are not proved independent. If the accesses are to different arguments, the barrier is kept
// only for launches whose views overlap.
#pragma once

#include "ir/ir.hpp"

namespace knap::passes {

ir::Function place_barriers(const ir::Module& module);

}  // namespace knap::passes
