#include "library/diff/activity.hpp"

#include "ir/effects.hpp"
#include "library/diff/rules.hpp"

namespace knap::library::diff {
namespace {

using Edges = ir::PerValue<Values>;

/// Calls `flows(from, to)` for each way in which a change can pass through the operation. A change
/// passes through a float's bits too, so that using them can be refused.
template <class Flows>
void each_flow(const Recorder& r, const ir::Function& f, Value v, Flows flows) {
  const Op& op = f[v];
  if (op.code == Opcode::set) return flows(op.args[1], op.args[0]);
  if (op.is_access()) {
    if (op.code != Opcode::store) flows(op.args[0], v);
    for (const Value stored : std::span(op.args).subspan(2)) flows(stored, op.args[0]);
    return;
  }
  if (op.code == Opcode::raw && !op.pure) {
    for (const Value each : op.args) {
      if (f[each].code == Opcode::address) flows(v, f[each].args[0]);
    }
  }
  if (op.is_control_flow() || op.code == Opcode::bounds || op.type == Scalar::boolean) return;
  if (op.code == Opcode::result && f[op.args[0]].code == Opcode::call && !ir::is_float(op.type))
    return;
  for (size_t i = 0; i < op.args.size(); ++i) {
    if (has_slope(r, f, op, i)) flows(op.args[i], v);
  }
}

ir::PerValue<bool> reachable(const ir::Function& f, const Edges& edges, Values pending) {
  ir::PerValue<bool> is_reached(f);
  while (!pending.empty()) {
    const Value v = pending.back();
    pending.pop_back();
    if (is_reached[v]) continue;
    is_reached[v] = true;
    pending.insert(pending.end(), edges[v].begin(), edges[v].end());
  }
  return is_reached;
}

void check_effects(Recorder& r, const ir::Function& f, const Op& op, Mode mode) {
  if (op.code == Opcode::tile)
    fail_at(r, op, "tiles cannot be used in a function that is differentiated");
  if (mode == Mode::forward) return;
  if (op.code == Opcode::raw && !op.pure)
    fail_at(r, op, "grad and vjp run parts of their function again, so its raw text must be pure");
  const bool writes =
      op.code == Opcode::atomic || op.code == Opcode::store || op.code == Opcode::streaming_store;
  const bool is_own =
      writes && f[op.args[0]].code == Opcode::allocate && f[op.args[0]].space == ir::Space::local;
  if (op.code == Opcode::barrier || (writes && !is_own)) {
    fail_at(
        r, op,
        "grad and vjp run parts of their function again, so it may have no barrier or atomic, and "
        "write only the Local arrays that it declares; do this before or after the call");
  }
}

void check_active(Recorder& r, const ir::Function& f, const ir::PerValue<bool>& active, Value v,
                  Mode mode) {
  const Op& op = f[v];
  const bool changes_array =
      op.is_access() && op.args.size() > 2 && active[op.args[0]] && active[op.args[2]];
  if (changes_array && f[op.args[0]].code == Opcode::parameter) {
    fail_at(r, op,
            "a derivative cannot pass through an array from outside its function; declare the "
            "array inside, or detach the value that is stored");
  }
  if (op.code == Opcode::atomic && (active[v] || active[op.args[0]]))
    fail_at(
        r, op,
        "a derivative cannot pass through an atomic; use a workgroup:: call, or detach the value");
  if (!active[v]) return;
  if (op.is(ScalarOp::bit_cast)) {
    fail_at(r, op,
            "a derivative cannot pass through the bits of a float; detach the value, or put this "
            "in a Function with a rule");
  }
  const detail::FunctionBody* callee = op.code == Opcode::call ? body_of(r, op) : nullptr;
  if (op.code == Opcode::raw || op.code == Opcode::intrinsic ||
      (callee != nullptr && !callee->builtin && !callee->rule))
    fail_at(r, op,
            "a derivative cannot pass through raw text; detach the value, or put this in a "
            "Function with a rule");
  if (op.code == Opcode::shuffle && mode == Mode::reverse)
    fail_at(r, op, "grad and vjp cannot pass between work-items; use jvp, or detach the value");
}

}  // namespace

ir::PerValue<bool> find_active(Recorder& r, const Program& program, Mode mode) {
  const ir::Function& f = program.function;
  Edges onward(f), back(f);
  Values inputs, outputs;
  const auto connect = [&](Value from, Value to) {
    onward[from].push_back(to);
    back[to].push_back(from);
  };
  std::map<ir::Space, Value> first_arrays;
  for (Value v = 0; v < f.size(); ++v) {
    check_effects(r, f, f[v], mode);
    each_flow(r, f, v, connect);
    // The caller's views may overlap.
    if (f[v].code == Opcode::parameter && f[v].is_array()) {
      const Value first = first_arrays.try_emplace(f[v].space, v).first->second;
      connect(v, first);
      connect(first, v);
    }
    if (f[v].code == Opcode::parameter && f[v].index < program.inputs && ir::is_float(f[v].type))
      inputs.push_back(v);
  }
  std::ranges::copy_if(program.outputs(), std::back_inserter(outputs),
                       [&](Value v) { return ir::is_float(f[v].type); });
  const ir::PerValue<bool> is_varied = reachable(f, onward, inputs);
  ir::PerValue<bool> active = reachable(f, back, outputs);
  for (Value v = 0; v < f.size(); ++v) active[v] = active[v] && is_varied[v];
  for (Value v = 0; v < f.size(); ++v) check_active(r, f, active, v, mode);
  return active;
}

Values results_of(const ir::Function& function, Value call) {
  Values results;
  for (Value v = call + 1;
       v < function.size() && function[v].code == Opcode::result && function[v].args[0] == call;
       ++v)
    results.push_back(v);
  return results;
}

}  // namespace knap::library::diff
