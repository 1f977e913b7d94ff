// The derivative of one operation, in either mode. A derivative of `no_value` is zero.
#pragma once

#include "library/diff/program.hpp"

namespace knap::library::diff {

/// The derivatives of 16-bit floats are `float`s.
inline Scalar derivative_type(Scalar type) { return ir::is_half(type) ? Scalar::f32 : type; }

/// Whether the result can change smoothly with operand `i`.
bool has_slope(const Recorder& r, const ir::Function& function, const Op& op, size_t i);

/// Whether the derivative is the same for all operands, apart from a `select`'s condition.
bool is_linear(const Op& op);

/// An arithmetic operation or a call, as it has just been recorded. An operand or a result is
/// `no_value` if the derivative does not depend on it.
struct Evaluated {
  const Op& op;
  Values operands;
  Values results;
  std::vector<Scalar> operand_types;
  /// If false, 0 times an infinity or a NaN is a NaN, which is faster.
  bool has_strong_zeros = true;
};

/// The tangents of the results.
Values push_through(Recorder& r, const Evaluated& at, const Values& tangents);
/// The cotangents of those operands that are `wanted`.
Values pull_through(Recorder& r, const Evaluated& at, const Values& cotangents,
                    const std::vector<bool>& wanted);

Value sum_of(Recorder& r, Value a, Value b);

/// Records a call of a math function whose arguments and one result are floats of one type.
Value math_call(Recorder& r, detail::MathFunction which, const Values& arguments);

// For a call of a function with a `DerivativeRule`, in custom_rules.cpp.

Values push_by_rule(Recorder& r, const Evaluated& at, const Values& tangents);
Values pull_by_rule(Recorder& r, const Evaluated& at, const Values& cotangents);

Scalars as_scalars(Recorder& r, const Values& values);
Values as_values(Recorder& r, const Scalars& scalars);

}  // namespace knap::library::diff
