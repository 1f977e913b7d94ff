#pragma once

#include "ir/regions.hpp"

namespace knap::analysis {

/// Marks the opening operation of each branch or loop that contains a group barrier.
inline ir::PerValue<bool> find_regions_with_barriers(const ir::Function& function,
                                                     const ir::Regions& regions) {
  ir::PerValue<bool> holds(function);
  for (ir::Value v = function.size() - 1; v >= 0; --v) {
    const ir::Op& op = function[v];
    if (!holds[v] && (op.code != ir::Opcode::barrier || op.scope != Scope::workgroup)) continue;
    const ir::Value outer = op.code == ir::Opcode::else_ ? regions.opener(v) : regions.parent(v);
    if (outer != ir::no_value) holds[outer] = true;
  }
  return holds;
}

}  // namespace knap::analysis
