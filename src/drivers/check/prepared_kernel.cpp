#include "drivers/check/prepared_kernel.hpp"

#include <algorithm>

#include "ir/effects.hpp"
#include "ir/semantics.hpp"

namespace knap::check {

using ir::Op;
using ir::Opcode;
using ir::Value;

PreparedKernel::PreparedKernel(ir::Module traced)
    : module(std::move(traced)),
      kernel(module.kernel()),
      regions(kernel),
      register_of(kernel),
      compute(kernel),
      smallest_scalar(kernel, 8),
      is_written(kernel) {
  for (Value v = 0; v < kernel.size(); ++v) {
    const Op& op = kernel[v];
    if (op.code == Opcode::compute) {
      compute[v] = ir::with_semantics(op.operation, kernel[op.args[0]].type, op.type,
                                      []<class Meaning>(Meaning) -> Compute {
                                        return [](Lanes lanes, uint64_t* result, const uint64_t* a,
                                                  const uint64_t* b, const uint64_t* c) {
                                          for (const uint16_t l : lanes)
                                            result[l] = Meaning{}(a[l], b[l], c[l]);
                                        };
                                      });
    }
    if (!op.is_access() && op.code != Opcode::tile) continue;
    ir::for_each_effect(kernel, op, [&](ir::Effect effect) {
      if (effect.array == ir::no_value) return;
      const ir::Scalar type = op.is_access() ? op.type : kernel[effect.array].type;
      smallest_scalar[effect.array] = std::min(smallest_scalar[effect.array], ir::size_of(type));
      if (effect.kind == ir::Effect::Kind::write) is_written[effect.array] = true;
    });
  }
  assign_registers();
}

void PreparedKernel::assign_registers() {
  ir::PerValue<Value> last_use(kernel);
  for (Value v = 0; v < kernel.size(); ++v) {
    const Op& op = kernel[v];
    const Value at = op.code == Opcode::for_ ? regions.end(v) : v;
    const auto use = [&](Value input) {
      Value until = at;
      for (Value r = regions.parent(v); r > input; r = regions.parent(r)) {
        if (kernel[r].is_loop()) until = regions.end(r);
      }
      last_use[input] = std::max(last_use[input], until);
    };
    last_use[v] = at;
    ir::for_each_input(op, use);
    // A fault report reads the guard's operands, so they stay live too.
    if (op.guard != ir::no_value) ir::for_each_input(kernel[op.guard], use);
  }

  ir::PerValue<Value> first_freed(kernel, ir::no_value);
  ir::PerValue<Value> next_freed(kernel);
  std::vector<uint32_t> free;
  for (Value v = 0; v < kernel.size(); ++v) {
    if (free.empty()) free.push_back(register_count++);
    register_of[v] = free.back();
    free.pop_back();
    next_freed[v] = std::exchange(first_freed[last_use[v]], v);
    for (Value dead = first_freed[v]; dead != ir::no_value; dead = next_freed[dead])
      free.push_back(register_of[dead]);
  }
}

}  // namespace knap::check
