#include "passes/optimise/dead_code.hpp"

#include "ir/effects.hpp"
#include "ir/regions.hpp"

namespace knap::passes {

using namespace ir;
using ir::Function;  // not the public one

namespace {

/// Dead stores: assignments that are overwritten in the same basic block before any read.
PerValue<bool> find_overwritten(const Function& function) {
  PerValue<bool> overwritten(function);
  PerValue<Value> unread(function, no_value);
  Value block_start = 0;
  for (Value v = 0; v < function.size(); ++v) {
    const Op& op = function[v];
    if (op.is_control_flow()) block_start = v;
    if (op.code == Opcode::get) unread[op.args[0]] = no_value;
    if (op.code != Opcode::set) continue;
    const Value earlier = std::exchange(unread[op.args[0]], v);
    if (earlier > block_start) overwritten[earlier] = true;
  }
  return overwritten;
}

PerValue<bool> find_live(const Function& function) {
  const Regions regions(function);
  const PerValue<bool> overwritten = find_overwritten(function);
  // Linked lists: each slot heads the list of its assignments, and each loop the list of its jumps.
  PerValue<Value> next_dependent(function, no_value);
  PerValue<bool> live(function);
  std::vector<Value> work;
  const auto keep = [&](Value v) {
    if (v == no_value || live[v]) return;
    live[v] = true;
    work.push_back(v);
  };

  for (Value v = 0; v < function.size(); ++v) {
    const Op& op = function[v];
    if (has_side_effect(function, op) || op.code == Opcode::return_) {
      keep(v);
    } else if (op.is_jump() || (op.code == Opcode::set && !overwritten[v])) {
      const Value owner = op.is_jump() ? regions.loop_of(v) : op.args[0];
      next_dependent[v] = std::exchange(next_dependent[owner], v);
    }
  }
  while (!work.empty()) {
    const Value v = work.back();
    work.pop_back();
    const Op& op = function[v];
    for_each_input(op, keep);
    keep(next_dependent[v]);
    keep(regions.parent(v));
    if (op.code == Opcode::else_) keep(regions.opener(v));
    if (op.opens_region()) keep(regions.end(v));
  }
  return live;
}

}  // namespace

Function remove_dead_code(Function function) {
  const PerValue<bool> live = find_live(function);
  PerValue<Value> moved(function);
  Value kept = 0;
  for (Value v = 0; v < function.size(); ++v) {
    if (!live[v]) continue;
    for_each_input(function[v], [&](Value& input) { input = moved[input]; });
    if (kept != v) function[kept] = std::move(function[v]);
    moved[v] = kept++;
  }
  function.ops.resize(static_cast<size_t>(kept));
  return function;
}

void remove_dead_functions(Module& module) {
  std::vector<Function>& functions = module.functions;
  std::vector<bool> called(functions.size());
  called.back() = true;
  for (size_t f = functions.size(); f-- > 0;) {
    if (!called[f]) continue;
    for (const Op& op : functions[f].ops) {
      if (op.code == Opcode::call) called[op.index] = true;
    }
  }
  std::vector<Function> kept;
  std::vector<uint32_t> moved(functions.size());
  for (size_t f = 0; f < functions.size(); ++f) {
    if (!called[f]) continue;
    for (Op& op : functions[f].ops) {
      if (op.code == Opcode::call) op.index = moved[op.index];
    }
    moved[f] = static_cast<uint32_t>(kept.size());
    kept.push_back(std::move(functions[f]));
  }
  functions = std::move(kept);
}

}  // namespace knap::passes
