#pragma once

#include "ir/ir.hpp"

namespace knap::ir {

/// Throws an internal error unless regions nest, operands are visible and types agree.
void verify(const Module& module);

}  // namespace knap::ir
