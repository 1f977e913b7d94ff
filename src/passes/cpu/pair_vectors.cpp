#include "passes/cpu/pair_vectors.hpp"

#include "analysis/uniformity.hpp"
#include "passes/builder.hpp"

namespace knap::passes {

bool gains_from_paired_vectors(const Function& kernel) {
  // A longer kernel would only run out of registers.
  constexpr Value longest = 500;
  constexpr int long_chain = 100;
  if (kernel.size() > longest) return false;
  const ir::Regions regions(kernel);
  ir::PerValue<bool> is_in_loop(kernel);
  int weight = 0;
  for (Value v = 0; v < kernel.size(); ++v) {
    const Op& op = kernel[v];
    const Value region = regions.parent(v);
    is_in_loop[v] = op.is_loop() || (region != no_value && is_in_loop[region]);
    const bool is_move = op.code == Opcode::load || op.code == Opcode::store;
    const bool can_split = op.code == Opcode::constant || op.code == Opcode::parameter ||
                           op.code == Opcode::launch_id || op.code == Opcode::launch_count ||
                           op.code == Opcode::slot || op.code == Opcode::get ||
                           op.code == Opcode::set || op.is_arithmetic() || op.is_control_flow() ||
                           is_move;
    // A loop that reads memory usually waits for that instead.
    if (!can_split || (is_move && is_in_loop[v])) return false;
    if (op.is_arithmetic() && ir::is_float(op.type)) weight += is_in_loop[v] ? long_chain / 3 : 1;
  }
  return weight >= long_chain;
}

Function split_vector_pairs(const ir::Module& module, int lanes) {
  const Function& kernel = module.kernel();
  const Uniformity uniformity(module, kernel);
  Rewriter out(kernel);
  ir::PerValue<Value> second(kernel, no_value);
  for (Value v = 0; v < kernel.size(); ++v) {
    Op low = out.mapped(v);
    Op high = kernel[v];
    for_each_input(high, [&](Value& input) { input = second[input]; });
    if (low.code == Opcode::lane) low.bits = static_cast<uint64_t>(lanes);
    if (low.code == Opcode::any)
      low.args[0] = out.binary(ScalarOp::bit_or, low.args[0], high.args[0]);
    second[v] = out.map[v] = out.add(std::move(low));
    if (high.code == Opcode::lane) {
      second[v] = out.with_constant(ScalarOp::add, out.map[v], lanes);
    } else if (!high.is_control_flow() && uniformity.varies(v)) {
      second[v] = out.add(std::move(high));
    }
  }
  return out.finish();
}

}  // namespace knap::passes
