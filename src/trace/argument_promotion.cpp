#include "trace/argument_promotion.hpp"

#include <set>

#include "ir/effects.hpp"
#include "ir/regions.hpp"

namespace knap::tracing {

using ir::no_value;
using ir::Opcode;
using ir::Value;

namespace {

/// A view's array parameter is followed by an offset, and a reference's by an index.
bool is_reference(const ir::Function& function, Value array) {
  const ir::Op& op = function[array];
  return op.code == Opcode::parameter && op.is_array() &&
         function.parameters[op.index + 1].role == ir::Role::value;
}

/// For each function: whether it may access memory that it does not own, or wait for other items.
std::vector<bool> find_effects(const ir::Module& module) {
  std::vector<bool> has_effect;
  for (const ir::Function& function : module.functions) {
    has_effect.push_back(std::ranges::any_of(function.ops, [&](const ir::Op& op) {
      if (op.is_access()) return function[op.args[0]].code == Opcode::parameter;
      return op.code == Opcode::call ? bool{has_effect[op.index]}
                                     : ir::may_change_memory(function, op);
    }));
  }
  return has_effect;
}

}  // namespace

// The function must do all its reads first, and then write its references in parameter order and on
// every path.
bool can_promote_elements(const ir::Module& module, const ir::Function& function) {
  const ir::Regions regions(function);
  const std::vector<bool> has_effect = find_effects(module);
  std::set<Value> unwritten;
  for (Value v = 0; v < function.size(); ++v) {
    if (is_reference(function, v) && function.parameters[function[v].index].writable)
      unwritten.insert(v);
  }

  Value last_written = no_value;
  // The outermost statement that first writes other memory. If that is a loop, all the reads inside
  // it can follow the write.
  Value first_effect = function.size();
  Value last_read = no_value;
  for (Value v = 0; v < function.size(); ++v) {
    const ir::Op& op = function[v];
    if (op.code == Opcode::return_ && !unwritten.empty()) return false;
    const bool is_plain = op.code == Opcode::load || op.code == Opcode::store;
    if (is_plain && function[op.args[0]].space == ir::Space::local &&
        function[op.args[0]].code == Opcode::allocate)
      continue;

    if (is_plain && is_reference(function, op.args[0])) {
      const Value element = op.args[0];
      if (op.args[1] != element + 1) return false;  // an index into an array member
      if (op.code == Opcode::load) {
        if (last_written == no_value) last_read = v;
        if (last_written != no_value && last_written != element) return false;
        continue;
      }
      if (regions.parent(v) != no_value || element < last_written) return false;
      last_written = element;
      unwritten.erase(element);
      continue;
    }
    if (std::ranges::any_of(op.args, [&](Value arg) { return is_reference(function, arg); }))
      return false;
    const bool writes =
        op.code == Opcode::call ? bool{has_effect[op.index]} : ir::may_change_memory(function, op);
    if ((writes || op.code == Opcode::load) && last_written != no_value) return false;
    for (Value r = v; writes && r != no_value; r = regions.parent(r))
      first_effect = std::min(first_effect, r);
  }
  return last_read < first_effect;
}

}  // namespace knap::tracing
