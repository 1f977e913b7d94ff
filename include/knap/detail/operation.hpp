// The enumerations of operations that the public templates and the IR share.
#pragma once

#include <cstdint>

namespace knap::detail {

/// The pure operations on scalars. Each is defined for all inputs, in src/ir/semantics.hpp.
enum class ScalarOp : uint8_t {
  add,
  sub,
  mul,
  div,
  rem,
  min,
  max,
  bit_and,
  bit_or,
  bit_xor,
  shl,
  shr,
  eq,
  ne,
  lt,
  le,
  gt,
  ge,
  neg,
  bit_not,
  abs,
  sqrt,
  floor,
  ceil,
  trunc,
  rint,
  popcount,
  countl_zero,
  countr_zero,
  convert,
  bit_cast,
  fma,
  select,
};

/// The atomic operations. Those from `bit_and` on take only integers.
enum class Atomic : uint8_t {
  load,
  store,
  exchange,
  compare_exchange,
  add,
  min,
  max,
  bit_and,
  bit_or,
  bit_xor,
};

/// How a shuffle's second operand names the lane to read.
enum class Shuffle : uint8_t { index, up, down, butterfly };

/// The address space of an array.
enum class Space : uint8_t { none, global, shared, local };

}  // namespace knap::detail
