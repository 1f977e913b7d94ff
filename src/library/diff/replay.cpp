#include "library/diff/modes.hpp"

namespace knap::library::diff {

Replay::Replay(Recorder& recorder, const Program& given, Mode mode)
    : r(recorder),
      program(given),
      f(given.function),
      active(find_active(recorder, given, mode)),
      map(f, no_value) {}

Op Replay::translated(Value v) const {
  Op op = f[v];
  ir::for_each_input(op, [&](Value& input) { input = map[input]; });
  return op;
}

void Replay::replay(Value v) {
  const Op& op = f[v];
  if (op.location.line() != 0) r.kernel.location = op.location;
  if (op.closes_region()) r.close(op.code == Opcode::end);
  if (op.code == Opcode::end) return;
  if (is_join(op)) {
    map[v] = map[op.args[0]];
    return;
  }
  map[v] = op.code == Opcode::parameter ? program.arguments[op.index]
           : op.code == Opcode::slot    ? new_slot(map[op.args[0]])
           : op.opens_region()          ? r.open(translated(v))
                                        : r.add(translated(v));
}

Evaluated Replay::evaluated(Value v) const {
  Evaluated at{f[v], {}, {}, {}};
  for (const Value each : f[v].args) {
    at.operands.push_back(map[each]);
    at.operand_types.push_back(f[each].type);
  }
  for (const Value each : f[v].code == Opcode::call ? results_of(f, v) : Values{v})
    at.results.push_back(map[each]);
  return at;
}

Values Replay::results() const {
  Values all;
  for (const Value each : program.results) all.push_back(map[each]);
  return all;
}

Op Replay::twin_of(Value array) const {
  Op twin = f[array];
  twin.type = derivative_type(twin.type);
  twin.bits *= ir::size_of(twin.type) / ir::size_of(f[array].type);
  twin.index *= ir::size_of(twin.type) / ir::size_of(f[array].type);
  twin.name = r.kernel.module.add_text("derivatives");
  return twin;
}

// `Recorder::finish` moves a slot to the position in `bits`.
Value Replay::new_slot(Value first) {
  return r.add({.code = Opcode::slot,
                .type = r.type_of(first),
                .bits = static_cast<uint64_t>(r.function.size()),
                .args = {first}});
}

Value Replay::get(Value slot) {
  return r.add({.code = Opcode::get, .type = r.type_of(slot), .args = {slot}});
}

void Replay::set(Value slot, Value value) { r.add({.code = Opcode::set, .args = {slot, value}}); }

}  // namespace knap::library::diff
