#include "passes/prepare/check_limits.hpp"

#include <algorithm>

#include "passes/variant.hpp"

namespace knap::passes {

using namespace ir;
using ir::Function;  // not the public one

int64_t padded_bytes(const Op& allocate) {
  const int64_t unit = allocate.overaligned ? SlabLayout::alignment : wide_bytes;
  return std::max<int64_t>(1, divide_up(static_cast<int64_t>(allocate.bits), unit)) * unit;
}

int64_t shared_bytes(const Function& kernel) {
  int64_t total = 0;
  for (const Op& op : kernel.ops) {
    if (op.code == Opcode::allocate && op.space == Space::shared) total += padded_bytes(op);
  }
  return total;
}

void check_memory_limits(const Module& module, const Target& target) {
  int64_t shared = 0;
  int64_t local = 0;
  for (const Function& function : module.functions) {
    for (const Op& op : function.ops) {
      if (op.code != Opcode::allocate) continue;
      const bool is_shared = op.space == Space::shared;
      const int64_t total = (is_shared ? shared : local) += padded_bytes(op);
      const int64_t limit = is_shared ? target.max_shared_bytes : max_local_bytes;
      if (total <= limit) continue;
      fail_to_fit(
          op.location,
          "in kernel {:?}: this array brings the {} memory to {} bytes, but {} allows {}; use "
          "smaller arrays or a Buffer",
          module.name(), is_shared ? "group's shared" : "item's local", total, target.name, limit);
    }
  }
}

}  // namespace knap::passes
