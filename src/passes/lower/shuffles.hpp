#pragma once

#include "passes/builder.hpp"

namespace knap::passes {

/// The number of the lane that a shuffle of any kind reads.
inline Value source_lane(Builder& b, const Op& shuffle, Value lane, int lanes) {
  const Value amount = shuffle.args[1];
  if (shuffle.shuffle == ir::Shuffle::index) return amount;
  if (shuffle.shuffle == ir::Shuffle::butterfly) return b.binary(ScalarOp::bit_xor, lane, amount);
  const Value from =
      b.binary(shuffle.shuffle == ir::Shuffle::up ? ScalarOp::sub : ScalarOp::add, lane, amount);
  return b.select(b.with_constant(ScalarOp::lt, b.convert(from, Scalar::u32), lanes), from, lane);
}

}  // namespace knap::passes
