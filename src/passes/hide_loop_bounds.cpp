#include "passes/hide_loop_bounds.hpp"

namespace knap::passes {
namespace {

Value hidden(Builder& out, Value bound) {
  if (out[bound].code != Code::compute && out[bound].code != Code::get) return bound;
  return out.binary(Operation::add, bound,
                    out.add({.code = Code::hidden_zero, .type = out.type_of(bound)}));
}

/// For `if (a < b) break;` and its like.
Value hidden_test(Builder& out, Value condition, Value loop) {
  Op test = out[condition];
  if (test.code != Code::compute || !ir::is_comparison(test.operation) ||
      !ir::is_integer(out.type_of(test.args[0])))
    return condition;
  for (Value& side : test.args) {
    if (side < loop) side = hidden(out, side);
  }
  return out.add(std::move(test));
}

}  // namespace

Function hide_loop_bounds(const Function& function) {
  const ir::Regions regions(function);
  Rewriter out(function);
  for (Value v = 0; v < function.size(); ++v) {
    Op op = out.mapped(v);
    if (op.code == Code::for_) {
      for (Value& bound : std::span(op.args).first(2)) bound = hidden(out, bound);
    } else if (op.code == Code::if_ && function[v + 1].code == Code::break_) {
      op.args[0] = hidden_test(out, op.args[0], out.map[regions.loop_of(v + 1)]);
    }
    out.map[v] = out.add(std::move(op));
  }
  return out.finish();
}

}  // namespace knap::passes
