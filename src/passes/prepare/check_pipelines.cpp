#include "passes/prepare/check_pipelines.hpp"

#include <map>
#include <set>

#include "ir/effects.hpp"
#include "passes/builder.hpp"

namespace knap::passes {
namespace {

void check_unwritten(ir::Module& module, Value expectation) {
  const Function& kernel = module.kernel();
  const ir::Operands& args = kernel[expectation].args;
  std::map<Value, Value> first_writes;
  std::set<Value> prefetched;
  for (Value v = args[0]; v < expectation; ++v) {
    if (kernel[v].code == Opcode::raw && kernel[v].per_subgroup)
      prefetched.insert(kernel[v].args[0]);
  }
  for (Value v = args[0]; v < expectation; ++v) {
    if (prefetched.contains(v)) continue;
    ir::for_each_effect(kernel, kernel[v], [&](ir::Effect effect) {
      using enum ir::Effect::Kind;
      if (effect.kind == write || (effect.kind == escape && ir::is_writable(kernel, effect.array)))
        first_writes.try_emplace(effect.array, v);
    });
  }
  for (const Value fetched : std::span(args).subspan(1)) {
    for (const auto& [written, v] : first_writes) {
      const Overlap overlap = overlap_of(kernel, fetched, written);
      if (overlap == Overlap::possible) {
        ir::fail(
            kernel[v].location,
            "in kernel {:?}: this writes an array that the pipeline at {} fetches ahead of its "
            "loop; write it after the loop, or use stage in a plain loop",
            module.name(), ir::to_string(kernel[args[0]].location));
      }
      if (overlap == Overlap::if_views_overlap) {
        module.separation_checks.push_back({kernel.view_number(kernel[fetched].index),
                                            kernel.view_number(kernel[written].index),
                                            kernel[v].location});
      }
    }
  }
}

}  // namespace

void check_pipelines(ir::Module& module) {
  const Function& kernel = module.kernel();
  Function out = kernel.header();
  ir::PerValue<Value> map(kernel);
  for (Value v = 0; v < kernel.size(); ++v) {
    Op op = kernel[v];
    if (op.code == Opcode::view_is_regular) module.boxed_views |= 1U << op.index;
    if (op.is(ir::TileOp::expect_unwritten)) check_unwritten(module, v);
    if (op.is(ir::TileOp::expect_unwritten) || op.is(ir::TileOp::expect_uniform)) continue;
    ir::for_each_input(op, [&](Value& input) { input = map[input]; });
    map[v] = out.append(std::move(op));
  }
  module.kernel() = std::move(out);
}

}  // namespace knap::passes
