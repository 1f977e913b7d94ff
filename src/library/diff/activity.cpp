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

Twins ends_of_lambda(const Program& program) {
  const ir::Function& f = program.function;
  Twins ends;
  std::map<ir::Space, Value> first_arrays;
  for (Value v = 0; v < f.size(); ++v) {
    if (f[v].code != Opcode::parameter) continue;
    // The caller's views may overlap.
    if (f[v].is_array())
      ends.overlaps.push_back({v, first_arrays.try_emplace(f[v].space, v).first->second});
    if (f[v].index < program.inputs && ir::is_float(f[v].type)) ends.varied.push_back(v);
  }
  std::ranges::copy_if(program.outputs(), std::back_inserter(ends.useful),
                       [&](Value v) { return ir::is_float(f[v].type); });
  return ends;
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

void check_twin(Recorder& r, const ir::PerValue<bool>& active, const Op& op, Value v) {
  if (op.code != Opcode::atomic) return;
  if (active[v])
    fail_at(r, op,
            "a derivative cannot pass through the result of an atomic; add without using the "
            "result, or detach it");
  if (active[op.args[0]] && op.atomic != ir::Atomic::add && op.atomic != ir::Atomic::load)
    fail_at(r, op,
            "a derivative cannot pass through an atomic {}, only through atomic_add; use an array "
            "call such as maximum, or detach the value",
            ir::name_of(op.atomic));
}

void check_memory(Recorder& r, const ir::Function& f, const ir::PerValue<bool>& active, Value v) {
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
}

void check_active(Recorder& r, const Op& op) {
  if (op.is(ScalarOp::bit_cast)) {
    fail_at(r, op,
            "a derivative cannot pass through the bits of a float; detach the value, or put this "
            "in a Function with a rule");
  }
  if (op.code == Opcode::raw || op.code == Opcode::intrinsic ||
      (op.code == Opcode::call && !callee_of(r, op).builtin && !has_own_rule(r, op)))
    fail_at(r, op,
            "a derivative cannot pass through raw text; detach the value, or put this in a "
            "Function with a rule");
}

}  // namespace

Activity::Activity(const Recorder& r, const Program& program) {
  const ir::Function& f = program.function;
  Edges onward(f), back(f);
  const auto connect = [&](Value from, Value to) {
    onward[from].push_back(to);
    back[to].push_back(from);
  };
  for (Value v = 0; v < f.size(); ++v) each_flow(r, f, v, connect);
  const Twins ends = program.twins ? *program.twins : ends_of_lambda(program);
  for (const auto [a, b] : ends.overlaps) {
    connect(a, b);
    connect(b, a);
  }
  is_varied = reachable(f, onward, ends.varied);
  is_active = reachable(f, back, ends.useful);
  for (Value v = 0; v < f.size(); ++v) is_active[v] = is_active[v] && is_varied[v];
}

ir::PerValue<bool> find_active(Recorder& r, const Program& program, Mode mode) {
  const ir::Function& f = program.function;
  const ir::PerValue<bool> active = Activity(r, program).is_active;
  for (Value v = 0; v < f.size() && !program.twins; ++v) check_effects(r, f, f[v], mode);
  for (Value v = 0; v < f.size(); ++v) {
    program.twins ? check_twin(r, active, f[v], v) : check_memory(r, f, active, v);
    if (active[v]) check_active(r, f[v]);
  }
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
