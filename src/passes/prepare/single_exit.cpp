#include "passes/prepare/single_exit.hpp"

#include <algorithm>

#include "ir/regions.hpp"

namespace knap::passes {

using namespace ir;
using ir::Function;  // not the public one

// The body becomes a loop of one iteration, and each return becomes a continue. A break would work
// too, but would make a barrier before the return look as if part of the group could skip it. A
// return inside the body's own loops sets a flag and breaks out of each in turn.
Function with_single_exit(Function function) {
  const auto is_return = [](const Op& op) { return op.code == Opcode::return_; };
  const auto first_return = std::ranges::find_if(function.ops, is_return);
  if (function.ops.end() - first_return <= 1) {
    if (first_return != function.ops.end() && function.results.empty()) function.ops.pop_back();
    return function;
  }

  const Regions regions(function);
  PerValue<bool> returns_inside(function);
  for (Value v = function.size() - 1; v >= 0; --v) {
    const bool leaves = is_return(function[v]) || returns_inside[v];
    if (leaves && regions.parent(v) != no_value) returns_inside[regions.parent(v)] = true;
  }

  Function out = function.header();
  const auto constant = [&](Scalar type, uint64_t bits) {
    return out.append({.code = Opcode::constant, .type = type, .bits = bits});
  };
  const auto new_slot = [&](Scalar type) {
    return out.append({.code = Opcode::slot, .type = type, .args = {constant(type, 0)}});
  };
  const auto get = [&](Value slot) {
    return out.append({.code = Opcode::get, .type = out[slot].type, .args = {slot}});
  };

  Operands results;
  for (const Scalar type : function.results) results.push_back(new_slot(type));
  const Value zero = constant(Scalar::i32, 0);
  const Value one = constant(Scalar::i32, 1);
  out.append({.code = Opcode::for_, .type = Scalar::i32, .args = {zero, one, one}});

  PerValue<Value> map(function);
  int loop_depth = 0;
  Value returned = no_value;
  Location last_return;
  const auto leave = [&] {
    out.append(
        {.code = loop_depth > 0 ? Opcode::break_ : Opcode::continue_, .location = last_return});
  };
  for (Value v = 0; v < function.size(); ++v) {
    Op op = function[v];
    for_each_input(op, [&](Value& input) { input = map[input]; });
    if (is_return(op)) {
      for (size_t i = 0; i < results.size(); ++i)
        out.append({.code = Opcode::set, .args = {results[i], op.args[i]}});
      if (loop_depth > 0)
        out.append({.code = Opcode::set, .args = {returned, constant(Scalar::boolean, 1)}});
      last_return = op.location;
      leave();
      continue;
    }
    if (op.is_loop() && loop_depth++ == 0 && returns_inside[v])
      returned = new_slot(Scalar::boolean);
    map[v] = out.append(std::move(op));
    if (function[v].code != Opcode::end || !function[regions.opener(v)].is_loop()) continue;
    --loop_depth;
    if (!returns_inside[regions.opener(v)]) continue;
    out.append({.code = Opcode::if_, .args = {get(returned)}, .location = last_return});
    leave();
    out.append({.code = Opcode::end});
  }
  out.append({.code = Opcode::end});

  for (Value& result : results) result = get(result);
  if (!results.empty()) out.append({.code = Opcode::return_, .args = results});
  return out;
}

}  // namespace knap::passes
