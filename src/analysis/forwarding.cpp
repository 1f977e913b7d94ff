#include "analysis/forwarding.hpp"

#include <algorithm>

namespace knap::analysis {

using namespace ir;
using ir::Function;  // not the public one

namespace {

/// A slot's known value. It is valid from position `since` until the region around that position
/// closes or the slot is next assigned.
struct SlotContent {
  Value value = no_value;
  Value since = 0;
  Value next_assignment = 0;
};

/// Maps each slot to its first assignment, and each assignment to the next one of the same slot.
PerValue<Value> find_next_assignments(const Function& function) {
  PerValue<Value> next(function, function.size());
  for (Value v = function.size() - 1; v >= 0; --v) {
    if (function[v].code == Opcode::set) next[v] = std::exchange(next[function[v].args[0]], v);
  }
  return next;
}

}  // namespace

PerValue<Value> find_forwarded_values(const Function& function) {
  const Regions regions(function);
  const PerValue<Value> next_assignments = find_next_assignments(function);
  PerValue<SlotContent> contents(function);
  PerValue<Value> forwarded(function);
  std::vector<Value> loops;

  const auto holds_at = [&](Value v, const SlotContent& content) {
    if (content.value == no_value) return false;
    const Value region = regions.parent(content.since);
    if (region != no_value && regions.close(region) < v) return false;
    // In a loop that was entered after `since`, a later assignment arrives through the back edge.
    const auto entered = std::ranges::upper_bound(loops, content.since);
    return entered == loops.end() || content.next_assignment > regions.end(*entered);
  };

  for (Value v = 0; v < function.size(); ++v) {
    const Op& op = function[v];
    forwarded[v] = v;
    if (op.is_loop()) loops.push_back(v);
    if (op.code == Opcode::end && function[regions.opener(v)].is_loop()) loops.pop_back();
    if (op.code == Opcode::get) {
      SlotContent& content = contents[op.args[0]];
      if (!holds_at(v, content)) content = {v, v, content.next_assignment};
      forwarded[v] = content.value;
    } else if (op.code == Opcode::slot || op.code == Opcode::set) {
      const Value assigned = op.args.empty() ? no_value : forwarded[op.args.back()];
      contents[op.code == Opcode::slot ? v : op.args[0]] = {assigned, v, next_assignments[v]};
    }
  }
  return forwarded;
}

}  // namespace knap::analysis
