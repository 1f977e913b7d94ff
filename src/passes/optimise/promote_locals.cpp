#include "passes/optimise/promote_locals.hpp"

#include "analysis/forwarding.hpp"

namespace knap::passes {

Function promote_locals(const Function& function) {
  const ir::PerValue<Value> forwarded = find_forwarded_values(function);
  Rewriter out(function);
  for (Value v = 0; v < function.size(); ++v)
    out.map[v] = forwarded[v] == v ? out.add(out.mapped(v)) : out.map[forwarded[v]];
  return out.finish();
}

}  // namespace knap::passes
