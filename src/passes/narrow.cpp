#include "passes/narrow.hpp"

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
    return type_of(value) != Scalar::i64 || facts(value).fits(Scalar::i32);
  }

  bool can_narrow(const Op& op) const {
    if (op.code != Code::compute && op.code != Code::for_) return false;
    if (type_of(op.args.back()) != Scalar::i64) return false;
    if (!std::ranges::all_of(op.args, [&](Value arg) { return fits(arg); })) return false;
    if (op.code == Code::for_) {  // the counter also takes one step past the end
      const Facts end = facts(op.args[1]);
      const Facts step = facts(op.args[2]);
      return op.downward ? end.lowest + 1 + step.lowest >= INT32_MIN
                         : end.highest - 1 + step.highest <= INT32_MAX;
    }
    switch (op.operation) {
      case Operation::bit_cast:
      case Operation::popcount:
      case Operation::countl_zero:
      case Operation::countr_zero: return false;
      case Operation::convert: return op.type != Scalar::i32;
      case Operation::shl:
      case Operation::shr:
        if (!facts(op.args[1]).within(0, 31)) return false;
        [[fallthrough]];
      default:
        return op.type != Scalar::i64 || facts_of(op, function(), all_facts()).fits(Scalar::i32);
    }
  }

  /// A GPU divides 64 bits by a long routine, so even unsigned ones are worth narrowing.
  bool is_small_division(const Op& op) const {
    return (op.is(Operation::div) || op.is(Operation::rem)) && ir::is_integer(op.type) &&
           ir::size_of(op.type) == 8 &&
           std::ranges::all_of(op.args, [&](Value arg) { return facts(arg).fits(Scalar::u32); });
  }

  /// The low half of part of an index. In an access that is in range, that is all of it.
  Value as_address(Value old) {
    if (address_[old] != no_value) return address_[old];
    const Offset index = split_offset(function(), map[old]);
    if (fits(map[old]) || index.constant < -small_limit / 2 || index.constant > small_limit / 2) {
      return convert(map[old], Scalar::i32);
    }
    return with_constant(Operation::add, convert(index.base, Scalar::i32), index.constant, true);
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
