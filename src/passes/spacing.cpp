#include "passes/spacing.hpp"

#include <algorithm>

#include "passes/uniformity.hpp"

namespace knap::passes {

using namespace ir;
using ir::Function;  // not the public one

namespace {

constexpr int64_t largest_step = 1 << 20;

Step derive(const Op& op, const Function& function, const FactTable& facts, int neighbours,
            const PerValue<Step>& steps) {
  const Step a = steps[op.args[0]];
  const Step b = steps[op.args.back()];
  if (!a || !b || op.args.size() > 2 || !is_integer(op.type) || size_of(op.type) < 4)
    return std::nullopt;
  const Facts last = facts[op.args.back()];
  const bool by_constant = last.lowest == last.highest && last.within(-largest_step, largest_step);
  const auto constant = static_cast<int64_t>(last.lowest);
  switch (op.operation) {
    case Operation::add: return *a + *b;
    case Operation::sub: return *a - *b;
    case Operation::neg: return -*a;
    case Operation::mul: return by_constant ? Step{*a * constant} : std::nullopt;
    case Operation::shl:
      return last.within(0, 20) && by_constant ? Step{*a * (1 << constant)} : std::nullopt;
    case Operation::convert: {
      // Widening keeps the step unless the narrow value can wrap between two of the lanes.
      const Scalar from = function[op.args[0]].type;
      const Wide reach = last.highest - last.lowest + Wide{std::abs(*a)} * neighbours;
      return size_of(from) >= size_of(op.type) || reach < (Wide{1} << bits_of(from)) ? a
                                                                                     : std::nullopt;
    }
    default: return std::nullopt;
  }
}

}  // namespace

PerValue<Step> find_steps(const Function& function, const FactTable& facts, int neighbours,
                          const std::function<Step(Value)>& seed) {
  PerValue<Step> steps(function);
  for (Value v = 0; v < function.size(); ++v) {
    const Op& op = function[v];
    if (op.code == Code::set && function[op.args[0]].pure) steps[op.args[0]] = steps[op.args[1]];
    steps[v] = seed(v);
    if (steps[v]) continue;
    if (op.code == Code::get) steps[v] = steps[op.args[0]];
    if (op.code != Code::compute) continue;
    const bool is_fixed = std::ranges::all_of(op.args, [&](Value arg) { return steps[arg] == 0; });
    steps[v] = is_fixed ? 0 : derive(op, function, facts, neighbours, steps);
    if (std::abs(steps[v].value_or(0)) > largest_step) steps[v].reset();
  }
  return steps;
}

PerValue<Step> find_lane_steps(const Module& module, const Function& function,
                               const FactTable& facts, int lanes) {
  const Uniformity uniformity(module, function);
  return find_steps(function, facts, lanes, [&](Value v) -> Step {
    if (function[v].code == Code::lane) return 1;
    return uniformity.varies(v) ? std::nullopt : Step{0};
  });
}

}  // namespace knap::passes
