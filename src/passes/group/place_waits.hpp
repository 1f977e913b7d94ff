#pragma once

#include "ir/ir.hpp"

namespace knap::passes {

/// Waits for each asynchronous product just before its result is first used, so that work in
/// between overlaps it. Adding another product to it is no use. Also waits for products and stores
/// of boxes before a group's barrier and before the kernel ends.
ir::Function place_waits(const ir::Function& kernel);

}  // namespace knap::passes
