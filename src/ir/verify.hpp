#pragma once

#include "ir/ir.hpp"

namespace knap::ir {

/// Throws an internal error unless regions nest, operands are visible, types agree, and each
/// operation is allowed in the module's stage. For a module that is part way to `next_stage`,
/// operations of either stage are allowed.
void verify(const Module& module, std::optional<Stage> next_stage = std::nullopt);

}  // namespace knap::ir
