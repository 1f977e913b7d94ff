#include "emit/nesting.hpp"

#include <algorithm>

#include "ir/effects.hpp"

namespace knap::emitter {

using namespace ir;
using ir::Function;  // not the public one

namespace {

/// The most operations in one expression. The limit keeps lines readable and the printer's
/// recursion shallow.
constexpr int max_expression_weight = 7;

bool is_leaf(const Op& op) {
  return op.code == Opcode::constant || op.code == Opcode::parameter || op.code == Opcode::result ||
         op.code == Opcode::address || op.code == Opcode::opaque_zero ||
         op.code == Opcode::subgroup_id || op.code == Opcode::lane;
}

/// Whether `op` reads memory or other lanes. If so, it may not move past a side effect or become
/// conditional.
bool is_pinned(const Op& op) {
  return (op.code == Opcode::load && op.index <= 1) ||
         (op.is_collective() && op.code != Opcode::barrier) || op.code == Opcode::assume_uniform;
}

bool evaluates_lazily(const Op& user, Value operand) {
  const bool is_logical =
      user.type == Scalar::boolean && (user.is(ScalarOp::bit_and) || user.is(ScalarOp::bit_or));
  return (is_logical || user.is(ScalarOp::select)) && operand != user.args[0];
}

/// The values that could be nested in their only user, without making any expression too long.
PerValue<bool> find_candidates(const Function& function, const Regions& regions,
                               const PerValue<int>& uses) {
  PerValue<bool> candidate(function);
  PerValue<int> weight(function);
  for (Value v = 0; v < function.size(); ++v) {
    const Op& op = function[v];
    const bool takes_only_names =
        op.code == Opcode::raw || op.code == Opcode::address || op.code == Opcode::tile;
    int budget = takes_only_names ? 0 : max_expression_weight;
    for_each_input(op, [&](Value input) {
      if (!candidate[input]) return;
      const int allowed = op.args.size() > 3 ? std::min(budget, 1) : budget;
      candidate[input] = weight[input] <= allowed && regions.parent(input) == regions.parent(v);
      if (candidate[input]) budget -= weight[input];
    });
    const bool is_id = op.code == Opcode::grid_id || op.code == Opcode::flat_local_id;
    candidate[v] = (op.is_arithmetic() || is_id || is_pinned(op)) && uses[v] == 1 && op.name == 0;
    weight[v] = 1 + max_expression_weight - budget;
  }
  return candidate;
}

}  // namespace

// Nesting moves an operation to the statement that uses it. The loop runs backward, so a value's
// users are decided first, and the distance of the move is known.
Nesting::Nesting(const Function& function, const Regions& regions, bool loads_apart)
    : is_nested(function), uses(function) {
  for (const Op& op : function.ops) for_each_input(op, [&](Value input) { ++uses[input]; });
  const PerValue<bool> candidate = find_candidates(function, regions, uses);

  PerValue<Value> last_evaluated(function);
  PerValue<bool> is_conditional(function);
  PerValue<Value> next_assignment(function, function.size());
  Value next_effect = function.size();
  for (Value v = function.size() - 1; v >= 0; --v) {
    const Op& op = function[v];
    if (op.code == Opcode::get) {
      is_nested[v] = last_evaluated[v] <= next_assignment[op.args[0]];
    } else if (is_pinned(op)) {
      is_nested[v] =
          candidate[v] && last_evaluated[v] <= next_effect && !is_conditional[v] && !loads_apart;
    } else {
      is_nested[v] = candidate[v] || is_leaf(op);
    }
    if (op.code == Opcode::set) next_assignment[op.args[0]] = v;
    if (ir::may_change_memory(function, op) || op.is_control_flow()) next_effect = v;

    const Value evaluated = is_nested[v] ? std::max(last_evaluated[v], v) : v;
    for_each_input(op, [&](Value input) {
      // An operand in a loop's header, or a variable that is read in a loop, is evaluated again in
      // later iterations, so it counts as evaluated at the loop's end.
      const bool in_header =
          op.code == Opcode::for_ && (input == op.args[1] || input == op.args[2]);
      Value until = in_header ? regions.end(v) : evaluated;
      for (Value r = regions.parent(v); function[input].code == Opcode::get && r > input;
           r = regions.parent(r)) {
        if (function[r].is_loop()) until = std::max(until, regions.end(r));
      }
      last_evaluated[input] = std::max(last_evaluated[input], until);
      is_conditional[input] = (is_nested[v] && is_conditional[v]) || evaluates_lazily(op, input);
    });
  }
}

}  // namespace knap::emitter
