#include "passes/optimise/narrow.hpp"

#include <algorithm>

#include "passes/variant.hpp"

namespace knap::passes {
namespace {

class Narrower : public Rewriter {
 public:
  Narrower(const Function& function, bool small_views, bool has_wide_offsets)
      : Rewriter(function),
        small_views_(small_views),
        has_wide_offsets_(has_wide_offsets),
        address_(function, no_value) {
    for (Value v = 0; v < function.size(); ++v) rewrite(v);
  }

 private:
  bool fits(Value value) const {
    return type_of(value) != Scalar::i64 || integer_range(value).fits(Scalar::i32);
  }

  bool can_narrow(const Op& op) const {
    if (op.code != Opcode::compute && op.code != Opcode::for_) return false;
    if (type_of(op.args.back()) != Scalar::i64) return false;
    if (!std::ranges::all_of(op.args, [&](Value arg) { return fits(arg); })) return false;
    if (op.code == Opcode::for_) {  // the counter also takes one step past the end
      const IntegerRange end = integer_range(op.args[1]);
      const IntegerRange step = integer_range(op.args[2]);
      return op.downward ? end.lowest + 1 + step.lowest >= INT32_MIN
                         : end.highest - 1 + step.highest <= INT32_MAX;
    }
    switch (op.operation) {
      case ScalarOp::bit_cast:
      case ScalarOp::popcount:
      case ScalarOp::countl_zero:
      case ScalarOp::countr_zero: return false;
      case ScalarOp::convert: return op.type != Scalar::i32;
      case ScalarOp::shl:
      case ScalarOp::shr:
        if (!integer_range(op.args[1]).within(0, 31)) return false;
        [[fallthrough]];
      default:
        return op.type != Scalar::i64 || range_of(op, function(), ranges()).fits(Scalar::i32);
    }
  }

  /// 64-bit division is a long routine on a GPU, so even narrowing to unsigned 32 bits pays off.
  bool is_small_division(const Op& op) const {
    return (op.is(ScalarOp::div) || op.is(ScalarOp::rem)) && ir::is_integer(op.type) &&
           ir::size_of(op.type) == 8 && std::ranges::all_of(op.args, [&](Value arg) {
             return integer_range(arg).fits(Scalar::u32);
           });
  }

  /// The low 32 bits of a sum, with the constants among its terms kept apart.
  Offset low_terms(Value value, int depth) {
    const Op sum = function()[value];
    const bool is_widened = sum.is(ScalarOp::convert) && type_of(sum.args[0]) == Scalar::i32;
    if (is_widened) return split_offset(function(), sum.args[0]);
    const Offset whole = split_offset(function(), value);
    if (whole.base == no_value) return whole;
    if (sum.is(ScalarOp::add) && depth > 0) {
      const Offset a = low_terms(sum.args[0], depth - 1), b = low_terms(sum.args[1], depth - 1);
      if ((a.constant != 0 || b.constant != 0) && is_small(a.constant) && is_small(b.constant) &&
          a.base != no_value)
        return {b.base == no_value ? a.base : binary(ScalarOp::add, a.base, b.base),
                a.constant + b.constant};
    }
    return {convert(value, Scalar::i32), 0};
  }

  static bool is_small(int64_t constant) {
    return constant >= -small_limit / 2 && constant <= small_limit / 2;
  }

  /// The low 32 bits of a term of an index. They are enough for any access that is in range. Adding
  /// the constant last, without wrapping, lets a compiler make it part of the load instruction.
  Value as_address(Value old) {
    if (address_[old] != no_value) return address_[old];
    if (fits(map[old])) return convert(map[old], Scalar::i32);
    const Offset index = low_terms(map[old], 3);
    if (index.base == no_value || !is_small(index.constant)) return convert(map[old], Scalar::i32);
    return with_constant(ScalarOp::add, index.base, index.constant, true);
  }

  bool has_truncated_term(Value value, int depth) const {
    const Op& term = function()[value];
    if (term.is(ScalarOp::convert)) return !fits(term.args[0]);
    return term.is(ScalarOp::add) && depth > 0 &&
           (has_truncated_term(term.args[0], depth - 1) ||
            has_truncated_term(term.args[1], depth - 1));
  }

  /// LLVM would add the constant to a 64-bit term and truncate each such sum, which takes four
  /// instructions for each access.
  Value with_wide_offset(Value index) {
    const Offset parts = split_offset(function(), index);
    const bool is_exact = parts.constant == 0 || function()[index].addressing;
    if (parts.base == no_value || !is_exact || !has_truncated_term(parts.base, 3)) return index;
    return with_constant(ScalarOp::add, convert(parts.base, Scalar::i64), parts.constant, true);
  }

  void rewrite(Value v) {
    Op op = mapped(v);
    const Op& old = source[v];
    if (op.is_access() &&
        (small_views_ || source[old.args[0]].space != ir::Space::global || fits(op.args[1]))) {
      op.args[1] = as_address(old.args[1]);
      if (has_wide_offsets_ && source[old.args[0]].space == ir::Space::global)
        op.args[1] = with_wide_offset(op.args[1]);
    }
    if (!can_narrow(op) && is_small_division(op)) {
      const Value dividend = convert(op.args[0], Scalar::u32);
      map[v] = convert(binary(op.operation, dividend, convert(op.args[1], Scalar::u32)), old.type);
      return;
    }
    if (!can_narrow(op)) {
      if (op.addressing) {
        const Value a = as_address(old.args[0]);
        address_[v] = binary(op.operation, a, as_address(old.args[1]), true);
      }
      map[v] = add(std::move(op));
      return;
    }
    for (Value& arg : op.args) {
      if (type_of(arg) == Scalar::i64) arg = convert(arg, Scalar::i32);
    }
    if (op.type == Scalar::i64) op.type = Scalar::i32;
    op.addressing = false;
    map[v] = convert(add(std::move(op)), old.type);
  }

  bool small_views_;
  bool has_wide_offsets_;
  ir::PerValue<Value> address_;
};

}  // namespace

Function narrow(const Function& function, bool small_views, bool has_wide_offsets) {
  return Narrower(function, small_views, has_wide_offsets).finish();
}

}  // namespace knap::passes
