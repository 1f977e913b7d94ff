#include "passes/cpu/split_phases.hpp"

#include "analysis/barrier_regions.hpp"
#include "ir/regions.hpp"

namespace knap::passes {

using namespace analysis;

using namespace ir;
using ir::Function;  // not the public one

namespace {

class PhaseSplitter {
 public:
  PhaseSplitter(const Function& kernel, int subgroups)
      : kernel_(kernel),
        subgroups_(subgroups),
        regions_(kernel),
        phase_(kernel, once),
        crosses_(kernel),
        map_(kernel, no_value),
        spill_slot_(kernel, no_value),
        fetched_in_(kernel, once),
        out_(kernel.header()) {
    find_boundaries();
    assign_phases();
  }

  Function split() {
    for (Value v = 0; v < kernel_.size();) {
      if (is_boundary(v)) {
        if (kernel_[v].code != Opcode::barrier) copy(v, once);
        ++v;
        continue;
      }
      Value end = v;
      while (end < kernel_.size() && !is_boundary(end)) ++end;
      emit_phase(v, end);
      v = end;
    }
    return std::move(out_);
  }

 private:
  /// The phase of operations that run once for the whole group. Every other phase is identified by
  /// its first operation.
  static constexpr Value once = no_value;

  void find_boundaries() {
    group_runs_ = find_regions_with_barriers(kernel_, regions_);
    for (Value v = 0; v < kernel_.size(); ++v) {
      if (!kernel_[v].is_jump() || !group_runs_[regions_.loop_of(v)]) continue;
      for (Value r = v; r != regions_.loop_of(v); r = regions_.parent(r)) {
        group_runs_[kernel_[r].code == Opcode::else_ ? regions_.opener(r) : r] = true;
      }
    }
  }

  bool is_boundary(Value v) const {
    const Op& op = kernel_[v];
    if (op.code == Opcode::barrier) return op.scope == Scope::workgroup;
    return group_runs_[op.closes_region() ? regions_.opener(v) : v];
  }

  bool is_id(Value v) const {
    return kernel_[v].code == Opcode::lane || kernel_[v].code == Opcode::subgroup_id;
  }

  bool can_run_once(Value v) const {
    const Op& op = kernel_[v];
    if (op.code == Opcode::allocate) return op.space == Space::shared;
    if (regions_.parent(v) != no_value && !is_boundary(regions_.parent(v))) return false;
    bool can = op.code == Opcode::constant || op.code == Opcode::parameter || op.is_arithmetic();
    for_each_input(op, [&](Value input) { can = can && phase_[input] == once; });
    return can;
  }

  void assign_phases() {
    Value current = 0;
    for (Value v = 0; v < kernel_.size(); ++v) {
      if (is_boundary(v)) {
        current = v + 1;
      } else if (!can_run_once(v)) {
        phase_[v] = current;
      }
      for_each_input(kernel_[v], [&](Value input) {
        if (phase_[input] != once && phase_[input] != phase_[v] && !is_id(input))
          crosses_[input] = true;
      });
    }
  }

  bool is_storage(Value v) const {
    return kernel_[v].code == Opcode::slot || kernel_[v].code == Opcode::allocate;
  }

  /// Makes `v` available in `phase`, by reloading or recomputing it if another phase defined it.
  void fetch(Value v, Value phase) {
    if (phase_[v] == once || phase_[v] == phase || is_storage(v)) return;
    if (phase != once && fetched_in_[v] == phase) return;
    fetched_in_[v] = phase;
    map_[v] = out_.append(
        is_id(v) ? kernel_[v]
                 : Op{.code = Opcode::get, .type = kernel_[v].type, .args = {spill_slot_[v]}});
  }

  void copy(Value v, Value phase) {
    Op op = kernel_[v];
    for_each_input(op, [&](Value& input) {
      fetch(input, phase);
      input = map_[input];
    });
    map_[v] = out_.append(std::move(op));
  }

  void declare_outside(Value v) {
    Op op = kernel_[v];
    if (!is_storage(v)) op = {.code = Opcode::slot, .type = op.type, .pure = true, .name = op.name};
    op.args = {};
    op.per_subgroup = true;
    (is_storage(v) ? map_ : spill_slot_)[v] = out_.append(std::move(op));
  }

  void emit_phase(Value begin, Value end) {
    bool has_work = false;
    for (Value v = begin; v < end; ++v) {
      if (phase_[v] == once) copy(v, once);
      if (crosses_[v]) declare_outside(v);
      has_work = has_work || (phase_[v] != once && !is_id(v));
    }
    if (!has_work) return;

    out_.append({.code = Opcode::each_subgroup, .bits = static_cast<uint64_t>(subgroups_)});
    // Fetch values at the top of the phase, where they are visible to all of its branches.
    for (Value v = begin; v < end; ++v) {
      if (phase_[v] != once) for_each_input(kernel_[v], [&](Value input) { fetch(input, begin); });
    }
    for (Value v = begin; v < end; ++v) {
      const Op& op = kernel_[v];
      if (phase_[v] == once || op.code == Opcode::barrier) continue;
      if (!crosses_[v] || !is_storage(v)) copy(v, begin);
      if (crosses_[v] && !is_storage(v))
        out_.append({.code = Opcode::set, .args = {spill_slot_[v], map_[v]}});
      if (crosses_[v] && op.code == Opcode::slot)
        out_.append({.code = Opcode::set, .args = {map_[v], map_[op.args[0]]}});
    }
    out_.append({.code = Opcode::end});
  }

  const Function& kernel_;
  int subgroups_;
  Regions regions_;
  PerValue<bool> group_runs_;
  PerValue<Value> phase_;
  PerValue<bool> crosses_;
  PerValue<Value> map_;
  PerValue<Value> spill_slot_;
  PerValue<Value> fetched_in_;
  Function out_;
};

}  // namespace

Function split_phases(const Function& kernel, int subgroups) {
  return PhaseSplitter(kernel, subgroups).split();
}

}  // namespace knap::passes
