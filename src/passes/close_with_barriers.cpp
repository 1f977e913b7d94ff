#include "passes/close_with_barriers.hpp"

#include "passes/builder.hpp"
#include "passes/group_control.hpp"
#include "passes/predicate.hpp"
#include "passes/single_exit.hpp"

namespace knap::passes {
namespace {

bool has_nested_barrier(const Function& kernel) {
  const ir::Regions regions(kernel);
  for (Value v = 0; v < kernel.size(); ++v) {
    if (kernel[v].code == Code::barrier && regions.parent(v) != no_value) return true;
  }
  return false;
}

}  // namespace

void close_with_barriers(ir::Module& module) {
  if (!has_nested_barrier(module.kernel())) return;
  module.kernel() = with_single_exit(std::move(module.kernel()));
  const Function kernel = predicate(module, module.kernel(), 1);
  const ir::Regions regions(kernel);
  const ir::PerValue<bool> holds = find_regions_with_barriers(kernel, regions);
  Rewriter out(kernel);
  for (Value v = 0; v < kernel.size(); ++v) {
    const Op& op = kernel[v];
    const bool leaves = (op.closes_region() || op.is_jump()) && holds[regions.opener(v)];
    if (leaves && kernel[v - 1].code != Code::barrier && !kernel[v - 1].is_jump())
      out.add({.code = Code::barrier, .scope = Scope::workgroup});
    out.copy(v);
    if (leaves && op.code == Code::end) out.add({.code = Code::barrier, .scope = Scope::workgroup});
  }
  module.kernel() = out.finish();
}

}  // namespace knap::passes
