#include "passes/optimise/fold_branches.hpp"

namespace knap::passes {
namespace {

bool has_no_iterations(const RangeTable& ranges, const Op& loop) {
  if (ir::trip_count_form_of(loop)) return false;
  const IntegerRange begin = ranges[loop.args[0]];
  const IntegerRange end = ranges[loop.args[1]];
  return loop.downward ? begin.highest <= end.lowest : begin.lowest >= end.highest;
}

}  // namespace

bool has_foldable_branches(const Function& function) {
  const RangeTable ranges = find_ranges(function);
  for (Value v = 0; v + 1 < function.size(); ++v) {
    const Op& op = function[v];
    const Op& next = function[v + 1];
    if (op.code == Opcode::if_ &&
        (function[op.args[0]].code == Opcode::constant || next.code == Opcode::else_))
      return true;
    if ((op.code == Opcode::for_ && has_no_iterations(ranges, op)) ||
        (op.is_jump() && !next.closes_region()))
      return true;
  }
  return false;
}

Function fold_branches(const Function& function) {
  const ir::Regions regions(function);
  ir::PerValue<bool> spliced(function);  // an `if_` that is replaced by one of its sides
  Rewriter out(function);

  // A case that drops operations moves `v` to the last one that it drops.
  for (Value v = 0; v < function.size(); ++v) {
    Op op = out.mapped(v);
    if (op.closes_region() && spliced[regions.opener(v)]) {
      v = regions.end(regions.opener(v));
    } else if (op.code == Opcode::if_ && out.bits(op.args[0])) {
      spliced[v] = true;
      if (out.bits(op.args[0]) == 0) v = regions.close(v);
    } else if (op.code == Opcode::if_ && regions.close(v) == v + 1 &&
               function[v + 1].code == Opcode::else_) {
      out.begin_if(out.unary(ScalarOp::bit_not, op.args[0]));
      ++v;
    } else if (op.code == Opcode::for_ && has_no_iterations(out.ranges(), op)) {
      v = regions.end(v);
    } else if (op.is_jump()) {
      out.add(std::move(op));
      Value region = regions.parent(v);
      while (region != no_value &&
             spliced[function[region].code == Opcode::else_ ? regions.opener(region) : region]) {
        region = regions.parent(region);
      }
      v = (region == no_value ? function.size() : regions.close(region)) - 1;
    } else {
      out.map[v] = out.add(std::move(op));
    }
  }
  return out.finish();
}

}  // namespace knap::passes
