// Constant folding and algebraic simplification. Floats fold only when all operands are constants.
// Integer expressions are reassociated to the form `base + constant`, in which neighbouring
// accesses share a base and a GPU adds the constant for free.
#pragma once

#include "passes/builder.hpp"

namespace knap::passes {

/// Returns a simpler value equal to the `compute` operation `op`, if there is one. May reorder the
/// operands of `op`.
std::optional<Value> fold(Builder& b, Op& op);

bool is_choice_of_constants(const Builder& b, Value value);

}  // namespace knap::passes
