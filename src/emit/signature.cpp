#include "emit/signature.hpp"

#include "ir/effects.hpp"
#include "target/target_info.hpp"

namespace knap::emitter {

std::vector<int> packed_offsets(std::span<const Argument> arguments) {
  std::vector<int> offsets{0};
  for (const Argument& argument : arguments) {
    const int size = argument.packed_size();
    offsets.back() = (offsets.back() + size - 1) / size * size;
    offsets.push_back(offsets.back() + size);
  }
  return offsets;
}

std::vector<bool> declared_parameters(const ir::Function& function, bool is_kernel) {
  std::vector<bool> declared;
  for (const ir::Parameter& p : function.parameters)
    declared.push_back(!is_kernel || p.role == ir::Role::value ||
                       (p.role == ir::Role::array && !p.is_staging));
  for (const ir::Op& op : function.ops) {
    if (op.code == ir::Opcode::parameter) declared[op.index] = true;
  }
  return declared;
}

// Another item's write may become visible through a barrier or an atomic, and `restrict` would let
// the compiler ignore that write.
bool may_restrict(const passes::Lowered& lowered, const Target& target, bool writable) {
  if (!lowered.variant.disjoint) return false;
  const bool on_gpu = execution_of(target) == Execution::gpu;
  return !writable || std::ranges::none_of(lowered.module.kernel().ops, [&](const ir::Op& op) {
    return ir::may_change_memory(lowered.module.kernel(), op) &&
           info_of(op.code).effects != ir::Effects::writes &&
           (on_gpu || op.code != ir::Opcode::barrier);
  });
}

}  // namespace knap::emitter
