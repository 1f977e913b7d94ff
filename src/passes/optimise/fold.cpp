#include "passes/optimise/fold.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "ir/evaluate.hpp"

namespace knap::passes {
namespace {

using enum ScalarOp;
using Folded = std::optional<Value>;

/// Moving a constant this small across addressing arithmetic cannot make it overflow.
bool is_small_constant(int64_t constant) { return constant > -(1 << 20) && constant < (1 << 20); }

int64_t wrapped(ScalarOp operation, Scalar type, int64_t a, int64_t b) {
  return static_cast<int64_t>(ir::evaluate(operation, type, type, ir::to_bits(a), ir::to_bits(b)));
}

Folded fold_sum(Builder& b, const Op& op) {
  if (op.operation == sub && op.args[0] == op.args[1]) return b.integer(op.type, 0);
  const Offset x = split_offset(b.function(), op.args[0]);
  const Offset y = split_offset(b.function(), op.args[1]);
  if (y.base == no_value && y.constant == 0) return op.args[0];
  // An unsigned `x - 1` stays as it is, since `x + 0xFFFFFFFF` would seem to wrap.
  if (x.base == no_value || (op.operation == sub && !ir::is_signed(op.type))) return std::nullopt;
  const bool is_normal =
      x.constant == 0 && (y.base == no_value ? op.operation == add : y.constant == 0);
  if (is_normal) return std::nullopt;

  const bool addressing =
      op.addressing && is_small_constant(x.constant) && is_small_constant(y.constant);
  const Value base =
      y.base == no_value ? x.base : b.binary(op.operation, x.base, y.base, addressing);
  return b.with_constant(add, base, wrapped(op.operation, op.type, x.constant, y.constant),
                         addressing);
}

/// `(x + c) * k` and `(x + c) << k`.
Folded distribute(Builder& b, const Op& op, int64_t k) {
  const Offset x = split_offset(b.function(), op.args[0]);
  if (x.constant == 0) return std::nullopt;
  const int64_t scaled = wrapped(op.operation, op.type, x.constant, k);
  const bool addressing =
      op.addressing && is_small_constant(x.constant) && is_small_constant(scaled);
  return b.with_constant(add, b.with_constant(op.operation, x.base, k, addressing), scaled,
                         addressing);
}

/// `(coarse + fine) / k` and `% k`, where `fine` cannot carry into a multiple of `k`. On a CPU this
/// makes the quotient or remainder of a local id uniform or strided across the lanes again.
Folded divide_sum(Builder& b, const Op& op, int64_t k) {
  const Op sum = b[op.args[0]];
  if (!sum.is(add) || k <= 0 || !cannot_wrap(sum, b.ranges())) return std::nullopt;
  const IntegerRange coarse = b.integer_range(sum.args[0]);
  const int shared_zeros = std::min(coarse.zero_bits, std::countr_zero(static_cast<uint64_t>(k)));
  if (coarse.lowest < 0 || !b.integer_range(sum.args[1]).within(0, (Int128{1} << shared_zeros) - 1))
    return std::nullopt;
  const Value divided = b.with_constant(op.operation, sum.args[0], k);
  return op.operation == div ? divided : b.binary(add, divided, sum.args[1]);
}

Folded fold_with_constant(Builder& b, const Op& op, int64_t k) {
  const Value x = op.args[0];
  const IntegerRange range = b.integer_range(x);
  const bool all_ones = ir::to_bits(k) == ir::bits_of_integer(op.type, -1);
  switch (op.operation) {
    case mul: return k == 1 ? x : distribute(b, op, k);
    case shl: return k == 0 ? x : distribute(b, op, k);
    case shr:
    case bit_xor: return k == 0 ? x : Folded{};
    case bit_or: return k == 0 ? x : all_ones ? op.args[1] : Folded{};
    case bit_and: {
      const bool keeps_all = k > 0 && std::has_single_bit(ir::to_bits(k) + 1) && range.within(0, k);
      return all_ones || keeps_all ? x : k == 0 ? op.args[1] : Folded{};
    }
    case div: {
      const Op product = b[x];
      if (product.is(mul) && k > 0 && product.args[1] == op.args[1] &&
          cannot_wrap(product, b.ranges())) {
        return product.args[0];
      }
      return k == 1 ? x : divide_sum(b, op, k);
    }
    case rem:
      if (k > 0 && range.within(0, k - 1)) return x;
      if (k > 0 && std::has_single_bit(ir::to_bits(k)) &&
          range.zero_bits >= std::countr_zero(ir::to_bits(k))) {
        return b.integer(op.type, 0);
      }
      return divide_sum(b, op, k);
    default: return std::nullopt;
  }
}

Folded fold_min_max(const Builder& b, const Op& op) {
  const Value x = op.args[0];
  const Value y = op.args[1];
  if (x == y || b.integer_range(x).highest <= b.integer_range(y).lowest)
    return op.operation == min ? x : y;
  if (b.integer_range(y).highest <= b.integer_range(x).lowest) return op.operation == min ? y : x;
  return std::nullopt;
}

Folded fold_not(Builder& b, const Op& op) {
  const Op inner = b[op.args[0]];
  if (inner.is(bit_not)) return inner.args[0];
  if (inner.code != Opcode::compute || !ir::is_comparison(inner.operation)) return std::nullopt;
  if (ir::is_float(b.type_of(inner.args[0])) && !inner.is(eq) && !inner.is(ne))
    // With NaN, `!(a < b)` differs from `a >= b`.
    return std::nullopt;
  return b.binary(ir::negated(inner.operation), inner.args[0], inner.args[1]);
}

Folded fold_select(Builder& b, const Op& op) {
  const Value condition = op.args[0];
  const Value yes = op.args[1];
  const Value no = op.args[2];
  if (const std::optional<uint64_t> known = b.bits(condition)) return *known != 0 ? yes : no;
  if (yes == no) return yes;
  if (b[condition].is(bit_not)) return b.select(b[condition].args[0], no, yes);
  if (op.type == Scalar::boolean && b.bits(no) == 0) return b.binary(bit_and, condition, yes);
  if (op.type == Scalar::boolean && b.bits(yes) == 1) return b.binary(bit_or, condition, no);
  return std::nullopt;
}

Folded fold_conversion(Builder& b, const Op& op) {
  const Op inner = b[op.args[0]];
  if (inner.type == op.type) return op.args[0];
  // Convert each constant of the select. NVIDIA's compiler gets the conversion wrong for the
  // smallest denormal.
  if (ir::is_float(inner.type) && is_choice_of_constants(b, op.args[0])) {
    const auto of = [&](Value arm) {
      return op.operation == convert ? b.convert(arm, op.type) : b.bit_cast(arm, op.type);
    };
    const Value yes = of(inner.args[1]);
    return b.select(inner.args[0], yes, of(inner.args[2]));
  }
  if (op.operation == bit_cast) {
    if (inner.is(bit_cast)) return b.bit_cast(inner.args[0], op.type);
    return ir::is_float(inner.type) || ir::is_float(op.type) ? Folded{}
                                                             : b.convert(op.args[0], op.type);
  }
  if (!ir::is_integer(inner.type)) return std::nullopt;
  if (inner.is(convert) && !ir::is_float(b.type_of(inner.args[0]))) {
    const bool kept_value = b.integer_range(inner.args[0]).fits(inner.type);
    const bool keeps_enough =
        ir::is_integer(op.type) && ir::size_of(op.type) <= ir::size_of(inner.type);
    if (kept_value || keeps_enough) return b.convert(inner.args[0], op.type);
  }
  const Offset x = split_offset(b.function(), op.args[0]);
  const bool is_arithmetic_type = ir::is_integer(op.type) && ir::size_of(op.type) >= 4;
  if (is_arithmetic_type && x.constant != 0 && cannot_wrap(inner, b.ranges()) &&
      b.integer_range(x.base).fits(op.type) && b.integer_range(op.args[0]).fits(op.type) &&
      b.integer_range(inner.args[1]).fits(op.type)) {
    return b.with_constant(add, b.convert(x.base, op.type), x.constant);
  }
  return std::nullopt;
}

Folded fold_constants(Builder& b, const Op& op) {
  std::array<uint64_t, 3> bits{};
  for (size_t i = 0; i < op.args.size(); ++i) {
    const std::optional<uint64_t> known = b.bits(op.args[i]);
    if (!known) return std::nullopt;
    bits[i] = *known;
  }
  return b.constant(op.type, ir::evaluate(op.operation, b.type_of(op.args[0]), op.type, bits[0],
                                          bits[1], bits[2]));
}

}  // namespace

bool is_choice_of_constants(const Builder& b, Value value) {
  return b[value].is(select) && b.bits(b[value].args[1]) && b.bits(b[value].args[2]);
}

Folded fold(Builder& b, Op& op) {
  // `ir::evaluate` knows 16-bit floats only as bits, so `lower_halves` has to come first.
  if (ir::is_half(op.type) || ir::is_half(b.type_of(op.args[0]))) return std::nullopt;
  if (const Folded known = fold_constants(b, op)) return known;
  if (op.operation == select) return fold_select(b, op);
  if (op.operation == convert || op.operation == bit_cast) return fold_conversion(b, op);
  if (op.operation == bit_not) return fold_not(b, op);
  if (op.args.size() != 2 || ir::is_float(b.type_of(op.args[0]))) return std::nullopt;

  if (const std::optional<ScalarOp> mirror = ir::info_of(op.operation).mirrored;
      mirror && b.bits(op.args[0])) {
    op.operation = *mirror;
    std::swap(op.args[0], op.args[1]);
  }
  if (ir::is_comparison(op.operation)) return std::nullopt;  // integer ranges fold comparisons
  if (op.operation == add || op.operation == sub) return fold_sum(b, op);
  if (op.operation == min || op.operation == max) return fold_min_max(b, op);
  if ((op.operation == bit_and || op.operation == bit_or) && op.args[0] == op.args[1])
    return op.args[0];
  if (op.operation == bit_and &&
      b[op.args[1]].is(bit_not)) {  // a & ~(a & c), as lanes leave a loop
    const Op inner = b[b[op.args[1]].args[0]];
    for (const int i : {0, 1}) {
      if (inner.is(bit_and) && inner.args[i] == op.args[0])
        return b.binary(bit_and, op.args[0], b.unary(bit_not, inner.args[1 - i]));
    }
  }
  if (const std::optional<uint64_t> k = b.bits(op.args[1])) {
    return fold_with_constant(b, op, static_cast<int64_t>(*k));
  }
  return std::nullopt;
}

}  // namespace knap::passes
