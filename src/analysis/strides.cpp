#include "analysis/strides.hpp"

#include <algorithm>

namespace knap::analysis {

using namespace ir;
using ir::Function;  // not the public one

namespace {

constexpr int64_t max_stride = 1 << 20;

Stride derive(const Op& op, const Function& function, const RangeTable& ranges, int neighbours,
              const PerValue<Stride>& strides) {
  const Stride a = strides[op.args[0]];
  const Stride b = strides[op.args.back()];
  if (!a || !b || op.args.size() > 2 || !is_integer(op.type) || size_of(op.type) < 4)
    return std::nullopt;
  const IntegerRange last = ranges[op.args.back()];
  const bool by_constant = last.lowest == last.highest && last.within(-max_stride, max_stride);
  const auto constant = static_cast<int64_t>(last.lowest);
  switch (op.operation) {
    case ScalarOp::add: return *a + *b;
    case ScalarOp::sub: return *a - *b;
    case ScalarOp::neg: return -*a;
    case ScalarOp::mul: return by_constant ? Stride{*a * constant} : std::nullopt;
    case ScalarOp::shl:
      return last.within(0, 20) && by_constant ? Stride{*a * (1 << constant)} : std::nullopt;
    case ScalarOp::convert: {
      // Widening keeps the stride unless the narrow value can wrap between two of the lanes.
      const Scalar from = function[op.args[0]].type;
      const Int128 reach = last.highest - last.lowest + Int128{std::abs(*a)} * neighbours;
      return size_of(from) >= size_of(op.type) || reach < (Int128{1} << bits_of(from))
                 ? a
                 : std::nullopt;
    }
    default: return std::nullopt;
  }
}

}  // namespace

PerValue<Stride> find_strides(const Function& function, const RangeTable& ranges, int neighbours,
                              const std::function<Stride(Value, const PerValue<Stride>&)>& seed) {
  PerValue<Stride> strides(function);
  for (Value v = 0; v < function.size(); ++v) {
    const Op& op = function[v];
    if (op.code == Opcode::set && function[op.args[0]].pure)
      strides[op.args[0]] = strides[op.args[1]];
    strides[v] = seed(v, strides);
    if (strides[v]) continue;
    if (op.code == Opcode::get) strides[v] = strides[op.args[0]];
    if (op.code != Opcode::compute) continue;
    const bool is_fixed =
        std::ranges::all_of(op.args, [&](Value arg) { return strides[arg] == 0; });
    strides[v] = is_fixed ? 0 : derive(op, function, ranges, neighbours, strides);
    if (std::abs(strides[v].value_or(0)) > max_stride) strides[v].reset();
  }
  return strides;
}

PerValue<bool> find_run_time_strides(const Function& function, const PerValue<Stride>& strides) {
  PerValue<bool> found(function);
  for (Value v = 0; v < function.size(); ++v) {
    const Op& op = function[v];
    if (strides[v] || op.code != Opcode::compute ||
        (op.type != Scalar::i32 && op.type != Scalar::i64) ||
        !std::ranges::all_of(op.args, [&](Value arg) { return strides[arg] || found[arg]; }))
      continue;
    found[v] = op.is(ScalarOp::add) || op.is(ScalarOp::sub) ||
               (op.is(ScalarOp::mul) && (strides[op.args[0]] == 0 || strides[op.args[1]] == 0)) ||
               (op.is(ScalarOp::convert) && function[op.args[0]].type == Scalar::i64);
  }
  return found;
}

}  // namespace knap::analysis
