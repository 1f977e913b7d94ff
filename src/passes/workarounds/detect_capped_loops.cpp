#include "passes/workarounds/detect_capped_loops.hpp"

#include "ir/regions.hpp"

namespace knap::passes {

using namespace ir;
using ir::Function;  // not the public one

namespace {

void append_test_loop(Function& out, Text message, Location location) {
  const auto append = [&](Opcode code, Scalar type, Operands args,
                          ScalarOp operation = ScalarOp::add) {
    return out.append({.code = code,
                       .type = type,
                       .operation = operation,
                       .args = std::move(args),
                       .location = location});
  };
  const auto number = [&](uint64_t n) { return out.append({.type = Scalar::i32, .bits = n}); };
  const Value iterations = append(Opcode::compute, Scalar::i32,
                                  {append(Opcode::opaque_zero, Scalar::i32, {}), number(2)});
  const Value last = append(Opcode::slot, Scalar::i32, {number(0)});
  append(Opcode::set, Scalar::none,
         {last, append(Opcode::for_, Scalar::i32, {number(0), iterations, number(1)})});
  append(Opcode::end, Scalar::none, {});
  const Value had_both =
      append(Opcode::compute, Scalar::boolean,
             {append(Opcode::get, Scalar::i32, {last}), number(1)}, ScalarOp::eq);
  out.append({.code = Opcode::assertion,
              .implicit = true,
              .index = message,
              .args = {had_both},
              .location = location});
}

}  // namespace

bool may_loop(const Module& module) {
  return module.any_operation([](const Op& op) {
    const bool is_update = op.code == Opcode::atomic && ir::is_arithmetic(op.atomic);
    return op.is_loop() || (is_update && (is_float(op.type) || op.atomic == Atomic::min ||
                                          op.atomic == Atomic::max));
  });
}

void detect_capped_loops(Module& module) {
  if (!may_loop(module)) return;
  const Text message = module.add_text(
      "its loops ran more than 65,535 rounds, at which this version of Mesa ends them; use a "
      "later one, or cpu");
  const Function& kernel = module.kernel();
  Function out = kernel.header();
  PerValue<Value> map(kernel);
  for (Value v = 0; v < kernel.size(); ++v) {
    Op op = kernel[v];
    if (op.code == Opcode::return_) append_test_loop(out, message, module.location);
    for_each_input(op, [&](Value& input) { input = map[input]; });
    map[v] = out.append(std::move(op));
  }
  append_test_loop(out, message, module.location);
  module.kernel() = std::move(out);
}

}  // namespace knap::passes
