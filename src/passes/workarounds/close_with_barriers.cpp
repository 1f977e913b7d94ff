#include "passes/workarounds/close_with_barriers.hpp"

#include "analysis/barrier_regions.hpp"
#include "passes/builder.hpp"
#include "passes/cpu/predicate.hpp"
#include "passes/prepare/single_exit.hpp"

namespace knap::passes {
namespace {

bool has_nested_barrier(const Function& kernel) {
  const ir::Regions regions(kernel);
  for (Value v = 0; v < kernel.size(); ++v) {
    if (kernel[v].code == Opcode::barrier && regions.parent(v) != no_value) return true;
  }
  return false;
}

/// Gives each loop without a barrier an exit that looks divergent but is never taken.
Function with_varying_loops(const Function& kernel) {
  const ir::PerValue<bool> holds = find_regions_with_barriers(kernel, ir::Regions(kernel));
  Rewriter out(kernel);
  for (Value v = 0; v < kernel.size(); ++v) {
    out.copy(v);
    if (!kernel[v].is_loop() || holds[v]) continue;
    const Value id =
        out.add({.code = Opcode::flat_local_id, .type = Scalar::i32, .bits = INT32_MAX});
    out.jump_if(out.with_constant(ScalarOp::eq, id, INT32_MAX - 1), Opcode::break_);
  }
  return out.finish();
}

void close_nested_barriers(ir::Module& module) {
  module.kernel() = with_single_exit(std::move(module.kernel()));
  const Function kernel = predicate(module, module.kernel(), 1);
  const ir::Regions regions(kernel);
  const ir::PerValue<bool> holds = find_regions_with_barriers(kernel, regions);
  Rewriter out(kernel);
  for (Value v = 0; v < kernel.size(); ++v) {
    const Op& op = kernel[v];
    const bool leaves = (op.closes_region() || op.is_jump()) && holds[regions.opener(v)];
    if (leaves && kernel[v - 1].code != Opcode::barrier && !kernel[v - 1].is_jump())
      out.add({.code = Opcode::barrier, .scope = Scope::workgroup});
    out.copy(v);
    if (leaves && op.code == Opcode::end)
      out.add({.code = Opcode::barrier, .scope = Scope::workgroup});
  }
  module.kernel() = out.finish();
}
}  // namespace

void close_with_barriers(ir::Module& module) {
  if (has_nested_barrier(module.kernel())) close_nested_barriers(module);
  if (module.any_operation([](const Op& op) { return op.code == Opcode::barrier; }))
    module.kernel() = with_varying_loops(module.kernel());
}

}  // namespace knap::passes
