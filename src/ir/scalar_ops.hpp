// The tables of the operations that `Opcode::compute`, `intrinsic` and `atomic` stand for.
// ir/semantics.hpp defines what each `ScalarOp` computes.
#pragma once

#include <atomic>

#include "ir/types.hpp"

namespace knap::ir {

/// The types that an operation takes. Types under 32 bits are promoted before any arithmetic.
enum class Domain : uint8_t { integers, floats, numbers, bits, any };

enum class Outcome : uint8_t {
  plain,
  wraps,     ///< an integer result may overflow, and then wraps
  compares,  ///< the result is a bool
};

struct ScalarOpInfo {
  /// Fingerprints hash the name, so changing it would invalidate stored bundles.
  std::string_view name;
  int operand_count;
  Domain domain;
  Outcome outcome;
  /// The operation that gives the same result with its two operands exchanged.
  std::optional<ScalarOp> mirrored;
  /// The comparison that is true when this one is false, NaN aside.
  std::optional<ScalarOp> negated;
};

constexpr std::optional<ScalarOpInfo> describe_scalar_op(ScalarOp op) {
  using Row = ScalarOpInfo;
  using enum ScalarOp;
  using enum Domain;
  using enum Outcome;
  constexpr std::nullopt_t none = std::nullopt;
  // clang-format off
  switch (op) {
    case add:          return Row{"add",          2, numbers,  wraps,    add,     none};
    case sub:          return Row{"sub",          2, numbers,  wraps,    none,    none};
    case mul:          return Row{"mul",          2, numbers,  wraps,    mul,     none};
    case div:          return Row{"div",          2, numbers,  plain,    none,    none};
    case rem:          return Row{"rem",          2, integers, plain,    none,    none};
    case min:          return Row{"min",          2, numbers,  plain,    min,     none};
    case max:          return Row{"max",          2, numbers,  plain,    max,     none};
    case bit_and:      return Row{"and",          2, bits,     plain,    bit_and, none};
    case bit_or:       return Row{"or",           2, bits,     plain,    bit_or,  none};
    case bit_xor:      return Row{"xor",          2, bits,     plain,    bit_xor, none};
    case shl:          return Row{"shl",          2, integers, wraps,    none,    none};
    case shr:          return Row{"shr",          2, integers, plain,    none,    none};
    case eq:           return Row{"eq",           2, numbers,  compares, eq,      ne};
    case ne:           return Row{"ne",           2, numbers,  compares, ne,      eq};
    case lt:           return Row{"lt",           2, numbers,  compares, gt,      ge};
    case le:           return Row{"le",           2, numbers,  compares, ge,      gt};
    case gt:           return Row{"gt",           2, numbers,  compares, lt,      le};
    case ge:           return Row{"ge",           2, numbers,  compares, le,      lt};
    case neg:          return Row{"neg",          1, numbers,  wraps,    none,    none};
    case bit_not:      return Row{"not",          1, bits,     plain,    none,    none};
    case abs:          return Row{"abs",          1, numbers,  plain,    none,    none};
    case sqrt:         return Row{"sqrt",         1, floats,   plain,    none,    none};
    case floor:        return Row{"floor",        1, floats,   plain,    none,    none};
    case ceil:         return Row{"ceil",         1, floats,   plain,    none,    none};
    case trunc:        return Row{"trunc",        1, floats,   plain,    none,    none};
    case rint:         return Row{"rint",         1, floats,   plain,    none,    none};
    case popcount:     return Row{"popcount",     1, integers, plain,    none,    none};
    case countl_zero:  return Row{"countl_zero",  1, integers, plain,    none,    none};
    case countr_zero:  return Row{"countr_zero",  1, integers, plain,    none,    none};
    case convert:      return Row{"convert",      1, any,      plain,    none,    none};
    case bit_cast:     return Row{"bit_cast",     1, any,      plain,    none,    none};
    case fma:          return Row{"fma",          3, floats,   plain,    none,    none};
    case select:       return Row{"select",       3, any,      plain,    none,    none};
  }
  // clang-format on
  return std::nullopt;
}

inline constexpr auto scalar_op_table = make_table<ScalarOp, describe_scalar_op>();

constexpr const ScalarOpInfo& info_of(ScalarOp op) {
  return scalar_op_table[static_cast<size_t>(op)];
}
constexpr std::string_view name_of(ScalarOp op) { return info_of(op).name; }
constexpr int operand_count(ScalarOp op) { return info_of(op).operand_count; }
constexpr bool is_comparison(ScalarOp op) { return info_of(op).outcome == Outcome::compares; }
constexpr bool may_wrap(ScalarOp op) { return info_of(op).outcome == Outcome::wraps; }
constexpr ScalarOp negated(ScalarOp comparison) {
  return info_of(comparison).negated.value_or(comparison);
}

/// Whether `op` exists for operands of `type`.
constexpr bool is_defined(ScalarOp op, Scalar type) {
  const bool is_promoted = size_of(type) >= 4;
  switch (info_of(op).domain) {
    case Domain::integers: return is_promoted && is_integer(type);
    case Domain::floats: return is_promoted && is_float(type);
    case Domain::numbers: return is_promoted;
    case Domain::bits: return type == Scalar::boolean || (is_promoted && is_integer(type));
    case Domain::any: break;
  }
  return type != Scalar::none;
}

/// Operations that only some targets have an instruction for. The first six are approximations.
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
  pair,             // of two 16-bit floats in a word, the first in its low half
  pair_to_float16,  // (the float for the high half, the one for the low half)
  pair_to_bfloat16,
  high_product,  // of two u32
  mad,           // a * b + c, which the target may round once or twice, but does so consistently
};

struct IntrinsicInfo {
  std::string_view name;
  bool uses_halves;
};

constexpr std::optional<IntrinsicInfo> describe_intrinsic(Intrinsic which) {
  switch (which) {
    case Intrinsic::exp2: return IntrinsicInfo{"exp2", false};
    case Intrinsic::log2: return IntrinsicInfo{"log2", false};
    case Intrinsic::sin: return IntrinsicInfo{"sin", false};
    case Intrinsic::cos: return IntrinsicInfo{"cos", false};
    case Intrinsic::rsqrt: return IntrinsicInfo{"rsqrt", false};
    case Intrinsic::reciprocal: return IntrinsicInfo{"reciprocal", false};
    case Intrinsic::from_float16: return IntrinsicInfo{"from_float16", true};
    case Intrinsic::to_float16: return IntrinsicInfo{"to_float16", true};
    case Intrinsic::to_bfloat16: return IntrinsicInfo{"to_bfloat16", true};
    case Intrinsic::add_float16: return IntrinsicInfo{"add_float16", true};
    case Intrinsic::sub_float16: return IntrinsicInfo{"sub_float16", true};
    case Intrinsic::mul_float16: return IntrinsicInfo{"mul_float16", true};
    case Intrinsic::pair: return IntrinsicInfo{"pair", true};
    case Intrinsic::pair_to_float16: return IntrinsicInfo{"pair_to_float16", true};
    case Intrinsic::pair_to_bfloat16: return IntrinsicInfo{"pair_to_bfloat16", true};
    case Intrinsic::high_product: return IntrinsicInfo{"high_product", false};
    case Intrinsic::mad: return IntrinsicInfo{"mad", false};
  }
  return std::nullopt;
}

inline constexpr auto intrinsic_table = make_table<Intrinsic, describe_intrinsic>();

constexpr const IntrinsicInfo& info_of(Intrinsic which) {
  return intrinsic_table[static_cast<size_t>(which)];
}
constexpr std::string_view name_of(Intrinsic which) { return info_of(which).name; }

struct AtomicInfo {
  std::string_view name;
  /// How many operands the atomic takes after the array and the index.
  int operand_count;
  bool reads;
  bool writes;
  /// The operation that combines the old value with the operand, if the atomic does arithmetic.
  std::optional<ScalarOp> arithmetic;
};

constexpr std::optional<AtomicInfo> describe_atomic(Atomic kind) {
  using Row = AtomicInfo;
  switch (kind) {
    case Atomic::load: return Row{"load", 0, true, false, std::nullopt};
    case Atomic::store: return Row{"store", 1, false, true, std::nullopt};
    case Atomic::exchange: return Row{"exchange", 1, true, true, std::nullopt};
    case Atomic::compare_exchange: return Row{"compare_exchange", 2, true, true, std::nullopt};
    case Atomic::add: return Row{"add", 1, true, true, ScalarOp::add};
    case Atomic::min: return Row{"min", 1, true, true, ScalarOp::min};
    case Atomic::max: return Row{"max", 1, true, true, ScalarOp::max};
    case Atomic::bit_and: return Row{"and", 1, true, true, ScalarOp::bit_and};
    case Atomic::bit_or: return Row{"or", 1, true, true, ScalarOp::bit_or};
    case Atomic::bit_xor: return Row{"xor", 1, true, true, ScalarOp::bit_xor};
  }
  return std::nullopt;
}

inline constexpr auto atomic_table = make_table<Atomic, describe_atomic>();

constexpr const AtomicInfo& info_of(Atomic kind) { return atomic_table[static_cast<size_t>(kind)]; }
constexpr std::string_view name_of(Atomic kind) { return info_of(kind).name; }
constexpr bool is_arithmetic(Atomic kind) { return info_of(kind).arithmetic.has_value(); }
/// Requires `is_arithmetic(kind)`.
constexpr ScalarOp operation_of(Atomic kind) {
  return info_of(kind).arithmetic.value_or(ScalarOp::add);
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

}  // namespace knap::ir
