#include "library/diff/needs.hpp"

#include "library/diff/activity.hpp"
#include "library/diff/rules.hpp"

namespace knap::library::diff {

Dependences::Dependences(const ir::Function& function, const ir::PerValue<bool>& active)
    : f_(function), active_(active), writers_(function), users_(function) {
  for (Value v = 0; v < f_.size(); ++v) {
    if (is_assignment(f_[v])) writers_[f_[v].args[0]].push_back(v);
    ir::for_each_input(f_[v], [&](Value input) { users_[input].push_back(v); });
  }
}

bool Dependences::is_reversed(Value v) const {
  return f_[v].code == Opcode::barrier || active_[is_assignment(f_[v]) ? f_[v].args[0] : v];
}

std::span<const Value> Dependences::writers_in(Value slot_or_array, Range range) const {
  const Values& all = writers_[slot_or_array];
  return {std::ranges::lower_bound(all, range.begin), std::ranges::lower_bound(all, range.end)};
}

Needs Dependences::needs_of(Range range) const {
  Needs needs{range, std::vector<bool>(range.end - range.begin), {}};
  Values pending;
  const auto need = [&](Value v) { pending.push_back(v); };
  for (Value v = range.begin; v < range.end; ++v) {
    const Op& op = f_[v];
    if (op.is_control_flow() || op.code == Opcode::barrier) need(v);
    if (!is_reversed(v)) continue;
    if (op.is_access()) {
      need(op.args[1]);
      if (op.guard != no_value) need(op.guard);
    } else if (op.code == Opcode::shuffle) {
      need(op.args[1]);
    } else if (op.is(ScalarOp::select)) {
      need(op.args[0]);
    } else if (op.is(ScalarOp::mul) || op.is(ScalarOp::fma)) {
      for (const size_t side : {0, 1}) {
        if (active_[op.args[side]]) need(op.args[1 - side]);
      }
    } else if (op.code == Opcode::call || (op.code == Opcode::compute && !is_linear(op))) {
      need(v);
    }
  }
  while (!pending.empty()) {
    const Value v = pending.back();
    pending.pop_back();
    const bool is_state = f_[v].code == Opcode::slot || f_[v].is_array();
    if (range.contains(v)) {
      if (needs.inside[v - range.begin]) continue;
      needs.inside[v - range.begin] = true;
      is_join(f_[v]) ? need(f_[v].args[0]) : ir::for_each_input(f_[v], need);
      if (f_[v].code == Opcode::call) std::ranges::for_each(results_of(f_, v), need);
    } else if (!is_state || !needs.state.insert(v).second) {
      continue;
    }
    if (is_state) std::ranges::for_each(writers_in(v, range), need);
  }
  return needs;
}

/// Whether the new value is the old one plus terms, and nothing else sees either.
bool Dependences::is_addition(Value set, Range loop) const {
  const Value slot = f_[set].args[0];
  const auto only_user = [&](Value v) { return users_[v].size() == 1 ? users_[v][0] : no_value; };
  // Going back from the set, the old value is the slot's latest read.
  const Values& uses = users_[slot];
  const auto own = std::ranges::lower_bound(uses, set);
  if (own == uses.begin() || !loop.contains(own[-1]) || f_[own[-1]].code != Opcode::get)
    return false;
  for (Value v = own[-1]; v != set;) {
    const Value next = only_user(v);
    const bool adds = next != no_value && (f_[next].is(ScalarOp::add) ||
                                           (f_[next].is(ScalarOp::sub) && f_[next].args[0] == v) ||
                                           (f_[next].is(ScalarOp::fma) && f_[next].args[2] == v));
    if (next != set && !adds) return false;
    v = next;
  }
  return std::none_of(f_.ops.begin() + own[-1], f_.ops.begin() + set,
                      [](const Op& op) { return op.is_loop(); });
}

bool Dependences::only_adds(Range loop) const {
  for (Value v = loop.begin; v < loop.end; ++v) {
    const Op& op = f_[v];
    // Reversing a round may restore shared memory, which the next round must find as it was left.
    if (op.code == Opcode::barrier ||
        (is_assignment(op) && f_[op.args[0]].space == ir::Space::shared))
      return false;
    if (!is_assignment(op) || !is_reversed(v) || loop.contains(op.args[0])) continue;
    if (op.code != Opcode::set || !is_addition(v, loop)) return false;
    const auto uses =
        std::ranges::count_if(users_[op.args[0]], [&](Value use) { return loop.contains(use); });
    if (uses != 2 * std::ssize(writers_in(op.args[0], loop))) return false;
  }
  return true;
}

}  // namespace knap::library::diff
