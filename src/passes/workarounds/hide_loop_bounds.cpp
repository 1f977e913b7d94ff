#include "passes/workarounds/hide_loop_bounds.hpp"

#include <algorithm>

namespace knap::passes {
namespace {

class BoundHider : public Rewriter {
 public:
  using Rewriter::Rewriter;

  Function run() {
    const ir::Regions regions(source);
    for (Value v = 0; v < source.size(); ++v) {
      Op op = mapped(v);
      if (op.code == Opcode::for_) {
        for (size_t i = 0; i < 2; ++i) op.args[i] = hidden(source[v].args[i]);
      } else if (op.code == Opcode::if_ && source[v + 1].code == Opcode::break_) {
        op.args[0] = hidden_test(source[v].args[0], regions.loop_of(v + 1));
      }
      map[v] = add(std::move(op));
      may_be_negation_[v] = may_be_negation(source[v]);
      last_variable_[v] = source[v].code == Opcode::get || source[v].code == Opcode::for_ ? v : 0;
      for (const Value arg : source[v].args)
        last_variable_[v] = std::max(last_variable_[v], last_variable_[arg]);
    }
    return finish();
  }

 private:
  /// Whether the value may derive from a negation. A variable may hold anything, so a read counts.
  bool may_be_negation(const Op& op) const {
    if (op.code == Opcode::constant) return (op.bits >> (ir::bits_of(op.type) - 1) & 1) != 0;
    if (op.code == Opcode::load) return source[op.args[0]].space == ir::Space::local;
    if (op.code != Opcode::compute) return op.code == Opcode::get;
    if (op.is(ScalarOp::shr) && !ir::is_signed(op.type) && bits(map[op.args[1]]) > 0U) return false;
    const bool spreads_sign = op.is(ScalarOp::shr) && integer_range(map[op.args[0]]).lowest < 0;
    return op.is(ScalarOp::neg) || op.is(ScalarOp::sub) || op.is(ScalarOp::bit_not) ||
           spreads_sign ||
           std::ranges::any_of(op.args, [&](Value arg) -> bool { return may_be_negation_[arg]; });
  }

  Value hidden(Value bound) {
    if (!may_be_negation_[bound] || bits(map[bound])) return map[bound];
    return binary(ScalarOp::add, map[bound],
                  add({.code = Opcode::opaque_zero, .type = source[bound].type}));
  }

  /// Hides the loop-invariant operands of the condition in `if (a < b) break;` and similar exits.
  Value hidden_test(Value condition, Value loop) {
    const Op& old = source[condition];
    if (old.code != Opcode::compute || !ir::is_comparison(old.operation) ||
        !ir::is_integer(source[old.args[0]].type))
      return map[condition];
    Op test = mapped(condition);
    for (size_t i = 0; i < 2; ++i) {
      if (last_variable_[old.args[i]] < loop) test.args[i] = hidden(old.args[i]);
    }
    return add(std::move(test));
  }

  ir::PerValue<bool> may_be_negation_{source};
  /// The latest read of a variable that each value depends on. If that read comes before a loop,
  /// the value is loop-invariant.
  ir::PerValue<Value> last_variable_{source};
};

}  // namespace

Function hide_loop_bounds(const Function& function) { return BoundHider(function).run(); }

}  // namespace knap::passes
