#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "knap/detail/operation.hpp"
#include "knap/detail/scalar.hpp"

namespace knap::ir {

using detail::Atomic;
using detail::from_bits;
using detail::Operation;
using detail::Scalar;
using detail::Shuffle;
using detail::Space;
using detail::to_bits;

/// What only some targets have an instruction for. Those before `from_float16` approximate.
enum class Intrinsic : uint8_t {
  exp2,
  log2,
  sin,
  cos,
  rsqrt,
  reciprocal,
  from_float16,
  to_float16,
  to_bfloat16,
  add_float16,
  sub_float16,
  mul_float16,
  high_product,  // of a u32 and a constant; for a CPU, whose 64-bit vectors take two registers
  mad,           // a * b + c, which the target may round once or twice, but always in one way
};

constexpr bool is_float(Scalar type) { return type >= Scalar::f32; }
constexpr bool is_half(Scalar type) { return type >= Scalar::f16; }
constexpr bool is_integer(Scalar type) { return type >= Scalar::i8 && type <= Scalar::u64; }
constexpr bool is_signed(Scalar type) {
  return type == Scalar::i8 || type == Scalar::i16 || type == Scalar::i32 || type == Scalar::i64;
}

constexpr int size_of(Scalar type) {
  constexpr std::array sizes{0, 1, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8, 2, 2};
  return sizes[static_cast<size_t>(type)];
}
constexpr int bits_of(Scalar type) { return 8 * size_of(type); }

constexpr std::string_view name_of(Scalar type) {
  constexpr std::array names{"none", "bool", "i8",  "u8",  "i16", "u16", "i32",
                             "u32",  "i64",  "u64", "f32", "f64", "f16", "bf16"};
  return names[static_cast<size_t>(type)];
}

constexpr Scalar unsigned_of_size(int bytes) {
  if (bytes <= 2) return bytes == 1 ? Scalar::u8 : Scalar::u16;
  return bytes == 4 ? Scalar::u32 : Scalar::u64;
}

/// A bool is one byte in memory and in arguments, since few targets can store their own.
constexpr Scalar stored(Scalar type) { return type == Scalar::boolean ? Scalar::u8 : type; }

/// The type that an operation on this one is done in.
constexpr Scalar promoted(Scalar type) {
  if (size_of(type) >= 4) return type;
  return is_half(type) ? Scalar::f32 : Scalar::i32;
}

/// Calls `visit` with a zero of the host type that `type` stands for; for a half, of its bits.
template <class Visit>
decltype(auto) with_type(Scalar type, Visit&& visit) {
  switch (type) {
    case Scalar::boolean: return visit(bool{});
    case Scalar::i8: return visit(int8_t{});
    case Scalar::u8: return visit(uint8_t{});
    case Scalar::i16: return visit(int16_t{});
    case Scalar::f16:
    case Scalar::bf16:
    case Scalar::u16: return visit(uint16_t{});
    case Scalar::i32: return visit(int32_t{});
    case Scalar::u32: return visit(uint32_t{});
    case Scalar::i64: return visit(int64_t{});
    case Scalar::f32: return visit(float{});
    case Scalar::f64: return visit(double{});
    default: return visit(uint64_t{});
  }
}

constexpr bool is_comparison(Operation op) { return op >= Operation::eq && op <= Operation::ge; }

/// The comparison that holds when this one does not, NaN aside.
constexpr Operation negated(Operation comparison) {
  using enum Operation;
  constexpr std::array opposites{ne, eq, ge, gt, le, lt};
  return opposites[static_cast<size_t>(comparison) - static_cast<size_t>(eq)];
}

constexpr int operand_count(Operation op) {
  if (op <= Operation::ge) return 2;
  return op >= Operation::fma ? 3 : 1;
}

constexpr std::string_view name_of(Operation op) {
  constexpr std::array names{
      "add",         "sub",     "mul",      "div",   "rem",   "min",      "max",
      "and",         "or",      "xor",      "shl",   "shr",   "eq",       "ne",
      "lt",          "le",      "gt",       "ge",    "neg",   "not",      "abs",
      "sqrt",        "floor",   "ceil",     "trunc", "rint",  "popcount", "countl_zero",
      "countr_zero", "convert", "bit_cast", "fma",   "select"};
  static_assert(names.size() == static_cast<size_t>(Operation::select) + 1);
  return names[static_cast<size_t>(op)];
}

constexpr std::string_view name_of(Intrinsic which) {
  constexpr std::array names{"exp2",         "log2",        "sin",          "cos",
                             "rsqrt",        "reciprocal",  "from_float16", "to_float16",
                             "to_bfloat16",  "add_float16", "sub_float16",  "mul_float16",
                             "high_product", "mad"};
  return names[static_cast<size_t>(which)];
}

constexpr std::string_view name_of(Atomic kind) {
  constexpr std::array names{"load", "store", "exchange", "compare_exchange", "add", "min", "max",
                             "and",  "or",    "xor"};
  return names[static_cast<size_t>(kind)];
}

constexpr std::string_view name_of(std::memory_order order) {
  constexpr std::array names{"relaxed", "consume", "acquire", "release", "acq_rel", "seq_cst"};
  return names[static_cast<size_t>(order)];
}

constexpr std::string_view name_of(Shuffle mode) {
  constexpr std::array names{"index", "up", "down", "butterfly"};
  return names[static_cast<size_t>(mode)];
}

constexpr std::string_view name_of(Space space) {
  constexpr std::array names{"none", "global", "shared", "local"};
  return names[static_cast<size_t>(space)];
}

/// The operation that an atomic from `add` on applies to the old value and its operand.
constexpr Operation operation_of(Atomic kind) {
  constexpr std::array operations{Operation::add,     Operation::min,    Operation::max,
                                  Operation::bit_and, Operation::bit_or, Operation::bit_xor};
  return operations[static_cast<size_t>(kind) - static_cast<size_t>(Atomic::add)];
}

}  // namespace knap::ir
