#include "drivers/check/script.hpp"

#include <algorithm>

#include "ir/meaning.hpp"

namespace knap::check {

using ir::Code;
using ir::Op;
using ir::Value;

Script::Script(ir::Module traced)
    : module(std::move(traced)),
      kernel(module.kernel()),
      regions(kernel),
      register_of(kernel),
      compute(kernel),
      smallest_scalar(kernel, 8),
      is_written(kernel) {
  for (Value v = 0; v < kernel.size(); ++v) {
    const Op& op = kernel[v];
    if (op.code == Code::compute) {
      compute[v] = ir::with_meaning(op.operation, kernel[op.args[0]].type, op.type,
                                    []<class Meaning>(Meaning) -> Compute {
                                      return [](Lanes lanes, uint64_t* result, const uint64_t* a,
                                                const uint64_t* b, const uint64_t* c) {
                                        for (const uint16_t l : lanes)
                                          result[l] = Meaning{}(a[l], b[l], c[l]);
                                      };
                                    });
    }
    if (!op.is_access()) continue;
    smallest_scalar[op.args[0]] = std::min(smallest_scalar[op.args[0]], ir::size_of(op.type));
    if (op.code == Code::store || (op.code == Code::atomic && op.atomic != ir::Atomic::load))
      is_written[op.args[0]] = true;
  }
  assign_registers();
}

void Script::assign_registers() {
  ir::PerValue<Value> last_use(kernel);
  for (Value v = 0; v < kernel.size(); ++v) {
    const Op& op = kernel[v];
    const Value at = op.code == Code::for_ ? regions.end(v) : v;
    const auto use = [&](Value input) {
      Value until = at;
      for (Value r = regions.parent(v); r > input; r = regions.parent(r)) {
        if (kernel[r].is_loop()) until = regions.end(r);
      }
      last_use[input] = std::max(last_use[input], until);
    };
    last_use[v] = at;
    ir::for_each_input(op, use);
    if (op.guard != ir::no_value) ir::for_each_input(kernel[op.guard], use);  // for a report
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
