#include "passes/promote_locals.hpp"

#include <algorithm>

namespace knap::passes {
namespace {

/// A slot's content, which holds while `region` is open and until the next assignment.
struct Known {
  Value value = no_value;
  size_t region = 0;
  Value since = 0;
  Value next_assignment = 0;
};

/// For each slot and each assignment, the slot's next assignment.
ir::PerValue<Value> find_next_assignments(const Function& function) {
  ir::PerValue<Value> next(function, function.size());
  for (Value v = function.size() - 1; v >= 0; --v) {
    if (function[v].code == Code::set) next[v] = std::exchange(next[function[v].args[0]], v);
  }
  return next;
}

}  // namespace

Function promote_locals(const Function& function) {
  const ir::Regions regions(function);
  const ir::PerValue<Value> next_assignments = find_next_assignments(function);
  ir::PerValue<Known> known(function);
  std::vector<Value> loops;
  Rewriter out(function);

  const auto still_holds = [&](const Known& content) {
    if (content.value == no_value || !out.is_open(content.region)) return false;
    // A later assignment comes back round any loop that has been entered since.
    const auto entered = std::ranges::upper_bound(loops, content.since);
    return entered == loops.end() || content.next_assignment > regions.end(*entered);
  };

  for (Value v = 0; v < function.size(); ++v) {
    const Op& op = function[v];
    if (op.is_loop()) loops.push_back(v);
    if (op.code == Code::end && function[regions.opener(v)].is_loop()) loops.pop_back();

    if (op.code == Code::get && still_holds(known[op.args[0]])) {
      out.map[v] = known[op.args[0]].value;
      continue;
    }
    out.copy(v);
    if (op.code == Code::get) {
      Known& content = known[op.args[0]];
      content = {out.map[v], out.region(), v, content.next_assignment};
    } else if (op.code == Code::slot || op.code == Code::set) {
      const Value assigned = op.args.empty() ? no_value : out.map[op.args.back()];
      known[op.code == Code::slot ? v : op.args[0]] = {assigned, out.region(), v,
                                                       next_assignments[v]};
    }
  }
  return out.finish();
}

}  // namespace knap::passes
