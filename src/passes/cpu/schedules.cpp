#include "passes/cpu/schedules.hpp"

#include "analysis/lane_patterns.hpp"
#include "analysis/strides.hpp"
#include "target/target_info.hpp"

namespace knap::passes {
namespace {

using ir::Op;
using ir::Opcode;
using ir::Value;

/// Raw text counts, because it might use the lanes.
bool needs_its_lanes(const Op& op) {
  return op.is_subgroup_operation() || op.code == Opcode::lane || op.code == Opcode::subgroup_id ||
         op.code == Opcode::raw;
}

/// Vectors do poorly at gathers, at loops that lanes leave at different times, and at narrow types,
/// which fill only part of a lane. Only a kernel's main loop counts, if it has one.
bool has_poor_vector_code(const ir::Module& module, const ir::Function& function, int lanes) {
  const auto strides =
      analysis::LanePatterns(module, function, analysis::find_ranges(function), lanes).strides;
  const auto main_loop = std::ranges::find_if(
      function.ops, [](const Op& op) { return op.code == Opcode::for_ && op.pure; });
  const auto first =
      static_cast<Value>(main_loop == function.ops.end() ? 0 : main_loop - function.ops.begin());
  const Value end = first == 0 ? function.size() : ir::Regions(function).end(first);
  for (Value v = first; v < end; ++v) {
    const Op& op = function[v];
    const bool is_integer_division =
        (op.is(ir::ScalarOp::div) || op.is(ir::ScalarOp::rem)) && ir::is_integer(op.type);
    if (op.code == Opcode::loop ||
        (is_integer_division && !strides[v] && function[op.args[1]].code != Opcode::constant))
      return true;
    if (!op.is_access() || strides[op.args[1]] == 0) continue;
    const auto width =
        static_cast<int64_t>(op.code == Opcode::load ? std::max(op.index, 1U) : op.args.size() - 2);
    if (op.code == Opcode::atomic || strides[op.args[1]] != width || ir::size_of(op.type) < 4)
      return true;
  }
  return false;
}

}  // namespace

bool deserves_scalar_schedule(const ir::Module& prepared, const ir::Module& in_lanes,
                              const Target& target) {
  // A second schedule adds to the time of the first launch.
  constexpr Value longest = 3000;
  Value size = 0;
  for (const ir::Function& function : prepared.functions) size += function.size();
  // In a group of one item, every value is a scalar already.
  const bool is_scalar = prepared.form.grouped && prepared.form.items_per_group() == 1;
  if (execution_of(target) != Execution::simd || is_scalar || size > longest ||
      !prepared.declarations.empty() || prepared.any_operation(needs_its_lanes))
    return false;
  return info_of(target).has_miniature_policies ||
         std::ranges::any_of(in_lanes.functions, [&](const ir::Function& function) {
           return has_poor_vector_code(in_lanes, function, target.subgroup_size);
         });
}

}  // namespace knap::passes
