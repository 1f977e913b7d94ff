#include "passes/optimise/narrow.hpp"

#include <algorithm>

#include "passes/variant.hpp"

namespace knap::passes {
namespace {

class Narrower : public Rewriter {
 public:
  Narrower(const Function& function, bool small_views)
      : Rewriter(function), small_views_(small_views), address_(function, no_value) {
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

  /// The low 32 bits of a term of an index. They are enough for any access that is in range.
  Value as_address(Value old) {
    if (address_[old] != no_value) return address_[old];
    const Offset index = split_offset(function(), map[old]);
    if (fits(map[old]) || index.constant < -small_limit / 2 || index.constant > small_limit / 2) {
      return convert(map[old], Scalar::i32);
    }
    return with_constant(ScalarOp::add, convert(index.base, Scalar::i32), index.constant, true);
  }

  void rewrite(Value v) {
    Op op = mapped(v);
    const Op& old = source[v];
    if (op.is_access() &&
        (small_views_ || source[old.args[0]].space != ir::Space::global || fits(op.args[1]))) {
      op.args[1] = as_address(old.args[1]);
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
  ir::PerValue<Value> address_;
};

}  // namespace

Function narrow(const Function& function, bool small_views) {
  return Narrower(function, small_views).finish();
}

}  // namespace knap::passes
