#include "passes/workarounds/guard_calls.hpp"

namespace knap::passes {

bool may_loop_over_atomics(const ir::Module& module) {
  return module.has_raw_text() ||
         (module.any_operation(&Op::is_loop) &&
          module.any_operation([](const Op& op) { return op.code == Opcode::atomic; }));
}

Function guard_calls(const Function& function, const ir::Module& module) {
  Rewriter r(function);
  ir::Operands slots;  // of the latest call's results
  for (Value v = 0; v < function.size(); ++v) {
    const Op& old = function[v];
    if (old.code == Opcode::result && function[old.args[0]].code == Opcode::call) {
      r.map[v] = r.get(slots[old.index]);
      continue;
    }
    const Op op = r.mapped(v);
    const bool divides = (op.is(ScalarOp::div) || op.is(ScalarOp::rem)) &&
                         ir::is_integer(op.type) && ir::size_of(op.type) == 8 &&
                         !r.bits(op.args[1]);
    if (!divides && op.code != Opcode::call) {
      r.map[v] = r.add(op);
      continue;
    }
    slots = {};
    for (const Scalar type : divides ? std::vector{op.type} : module.functions[op.index].results)
      slots.push_back(r.slot(r.constant(type, 0)));
    // Use a separate hidden zero (index 1), because the test reveals its value to the compiler.
    const Value zero = r.add({.code = Opcode::opaque_zero, .type = Scalar::i32, .index = 1});
    r.begin_if(r.with_constant(ScalarOp::eq, zero, 0));
    const Value called = r.add(op);
    for (uint32_t i = 0; i < slots.size(); ++i) {
      const Op result{
          .code = Opcode::result, .type = r.type_of(slots[i]), .index = i, .args = {called}};
      r.set(slots[i], divides ? called : r.add(result));
    }
    r.end();
    if (divides) r.map[v] = r.get(slots[0]);
  }
  return r.finish();
}

}  // namespace knap::passes
