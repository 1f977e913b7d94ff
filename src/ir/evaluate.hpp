#pragma once

#include "ir/types.hpp"

namespace knap::ir {

/// Evaluates `op` on the bit patterns of constants. `from` is the first operand's type, and `to` is
/// the result's type.
uint64_t evaluate(ScalarOp op, Scalar from, Scalar to, uint64_t a, uint64_t b = 0, uint64_t c = 0);

/// The bits of `value` converted to `type`.
inline uint64_t bits_of_integer(Scalar type, int64_t value) {
  return evaluate(ScalarOp::convert, Scalar::i64, type, to_bits(value));
}

}  // namespace knap::ir
