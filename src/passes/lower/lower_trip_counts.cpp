#include "passes/lower/lower_trip_counts.hpp"

#include "passes/builder.hpp"

namespace knap::passes {
namespace {

bool may_overflow(const Op& op) { return ir::trip_count_form_of(op).has_value(); }

// Nothing is folded here, because the check device runs the result and reports faults at the user's
// operations.
Function with_trip_counts(const Function& source) {
  Function out = source.header();
  ir::PerValue<Value> map(source);
  for (Value v = 0; v < source.size(); ++v) {
    Op op = source[v];
    ir::for_each_input(op, [&](Value& input) { input = map[input]; });
    const std::optional<ir::TripCountForm> rounds = ir::trip_count_form_of(op);
    if (!rounds) {
      map[v] = out.append(std::move(op));
      continue;
    }
    const auto append = [&](Op added) {
      added.type = Scalar::i64;
      added.location = op.location;
      return out.append(std::move(added));
    };
    op.args = {append({.code = Opcode::constant}), rounds->end, rounds->step};
    op.downward = false;
    const Value iteration = out.append(op);
    const Value moved = append(
        {.code = Opcode::compute, .operation = ScalarOp::mul, .args = {iteration, rounds->unit}});
    map[v] = append(
        {.code = Opcode::compute, .operation = ScalarOp::add, .args = {rounds->begin, moved}});
  }
  return out;
}

}  // namespace

void lower_trip_counts(ir::Module& module) {
  for (Function& function : module.functions) {
    if (std::ranges::any_of(function.ops, may_overflow)) function = with_trip_counts(function);
  }
}

}  // namespace knap::passes
