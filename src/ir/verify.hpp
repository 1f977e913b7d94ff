#pragma once

#include "ir/ir.hpp"

namespace knap::ir {

/// Throws an internal error unless regions nest, operands are visible, types agree, and each
/// operation belongs in the module's stage. Part way to `next_stage`, it may belong in either.
void verify(const Module& module, std::optional<Stage> next_stage = std::nullopt);

}  // namespace knap::ir
