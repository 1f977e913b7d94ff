// What a fused multiply-add gives, from products and sums alone, for a target that may split one.
#pragma once

#include "passes/builder.hpp"

namespace knap::passes {

/// `a * b + c`, rounded once unless an operand or the result is denormal.
Value emulated_fma(Builder& builder, Value a, Value b, Value c);

/// `x - a * b`, where the two agree in their leading digits.
Value emulated_residual(Builder& builder, Value x, Value a, Value b);

}  // namespace knap::passes
