// Forward mode puts a tangent beside each active value, slot and array.
#include "library/diff/modes.hpp"

namespace knap::library::diff {
namespace {

class ForwardMode : Replay {
 public:
  ForwardMode(Recorder& recorder, const Program& given)
      : Replay(recorder, given, Mode::forward), tangent_(f, no_value) {}

  Outcome run(const Values& seeds) {
    for (Value v = 0; v < f.size(); ++v) {
      replay(v);
      const Op& op = f[v];
      if (op.code == Opcode::parameter && active[v]) tangent_[v] = seeds[op.index];
      if (op.code == Opcode::result) {
        if (active[op.args[0]] && v == results_of(f, op.args[0]).back()) push(op.args[0]);
      } else if (is_assignment(op) ? active[op.args[0]] : active[v]) {
        differentiate(v);
      }
    }
    Outcome outcome{results(), {}};
    for (const Value each : program.outputs()) outcome.derivatives.push_back(tangent_[each]);
    return outcome;
  }

 private:
  Value tangent_or_zero(Value v) { return or_zero(tangent_[v], f[v].type); }

  void differentiate(Value v) {
    const Op& op = f[v];
    if (op.code == Opcode::parameter || op.code == Opcode::call) return;
    if (op.code == Opcode::compute) return push(v);
    if (op.code == Opcode::slot || op.code == Opcode::allocate) {
      tangent_[v] =
          op.code == Opcode::slot ? new_slot(tangent_or_zero(op.args[0])) : r.add(twin_of(v));
      return;
    }
    // What is left only moves values, and moves their tangents in the same way.
    Op twin = translated(v);
    twin.type = derivative_type(op.type);
    twin.args[0] = tangent_or_zero(op.args[0]);
    if (is_assignment(op)) twin.args.back() = tangent_or_zero(op.args.back());
    tangent_[v] = r.add(std::move(twin));
  }

  void push(Value v) {
    Values tangents;
    for (const Value each : f[v].args) tangents.push_back(active[each] ? tangent_[each] : no_value);
    const Values pushed = push_through(r, evaluated(v), tangents);
    const Values results = f[v].code == Opcode::call ? results_of(f, v) : Values{v};
    for (size_t i = 0; i < results.size(); ++i) tangent_[results[i]] = pushed[i];
  }

  ir::PerValue<Value> tangent_;
};

}  // namespace

Outcome run_forward(Recorder& r, const Program& program, const Values& tangents) {
  return ForwardMode(r, program).run(tangents);
}

}  // namespace knap::library::diff
