// Emulates fused multiply-add with plain products and sums, for a target that may split an `fma`.
#pragma once

#include "passes/builder.hpp"

namespace knap::passes {

/// `a * b + c`, rounded once unless an operand or the result is denormal.
Value emulated_fma(Builder& builder, Value a, Value b, Value c);

/// `x - a * b`, where `x` and `a * b` agree in their leading digits.
Value emulated_residual(Builder& builder, Value x, Value a, Value b);

}  // namespace knap::passes
