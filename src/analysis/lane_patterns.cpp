#include "analysis/lane_patterns.hpp"

#include <bit>

#include "analysis/uniformity.hpp"
#include "ir/evaluate.hpp"

namespace knap::analysis {

using ir::Op;
using ir::Opcode;
using ir::ScalarOp;
using ir::Value;

namespace {

constexpr int64_t largest = 1 << 20;

}  // namespace

LanePatterns::LanePatterns(const ir::Module& module, const ir::Function& function,
                           const RangeTable& ranges, int lanes)
    : function_(function), ranges_(ranges), lanes_(lanes), zero_bits_(function) {
  const Uniformity uniformity(module, function);
  strides = find_strides(
      function, ranges, lanes, [&](Value v, const ir::PerValue<Stride>& known) -> Stride {
        const Op& op = function[v];
        zero_bits_[v] = std::max(zero_bits_in_lane_0(v), ranges[v].zero_bits);
        if (op.code == Opcode::set && function[op.args[0]].pure)
          zero_bits_[op.args[0]] = zero_bits_[op.args[1]];
        if (op.code == Opcode::lane) return 1;
        if (!uniformity.varies(v)) return 0;
        std::optional<LanePattern> pattern = derive(v, known);
        if (!pattern ||
            std::ranges::any_of(*pattern, [](int64_t each) { return std::abs(each) > largest; }))
          return std::nullopt;
        for (int l = 0; l < lanes; ++l) {
          if ((*pattern)[l] == l * (*pattern)[1]) continue;
          uneven_[v] = std::move(*pattern);
          return std::nullopt;
        }
        return (*pattern)[1];
      });
}

std::optional<LanePattern> LanePatterns::of(Value v, const ir::PerValue<Stride>& known) const {
  if (const auto found = uneven_.find(v); found != uneven_.end()) return found->second;
  const Stride stride = known[v];
  if (!stride) return std::nullopt;
  LanePattern pattern(lanes_);
  for (int l = 0; l < lanes_; ++l) pattern[l] = l * *stride;
  return pattern;
}

int64_t LanePatterns::small_constant(Value v) const {
  return function_[v].code == Opcode::constant && ranges_[v].within(1, largest)
             ? static_cast<int64_t>(ranges_[v].lowest)
             : 0;
}

int LanePatterns::zero_bits_in_lane_0(Value v) const {
  constexpr int plenty = 20;
  const Op& op = function_[v];
  if (op.code == Opcode::lane) return plenty;
  if (op.code == Opcode::get) return function_[op.args[0]].pure ? zero_bits_[op.args[0]] : 0;
  if (op.code != Opcode::compute || !ir::is_integer(op.type) ||
      !ir::is_integer(function_[op.args[0]].type))
    return 0;
  const int a = zero_bits_[op.args[0]];
  const int b = zero_bits_[op.args.back()];
  const int64_t constant = small_constant(op.args.back());
  if (op.is(ScalarOp::add) || op.is(ScalarOp::sub)) return std::min(a, b);
  if (op.is(ScalarOp::mul)) return std::min(a + b, plenty);
  if (op.is(ScalarOp::div) && std::has_single_bit<uint64_t>(constant)) return std::max(a - b, 0);
  if (op.is(ScalarOp::shr) && constant > 0)
    return static_cast<int>(std::max<int64_t>(a - constant, 0));
  return op.is(ScalarOp::convert) || op.is(ScalarOp::bit_and) || op.is(ScalarOp::shl) ? a : 0;
}

std::optional<LanePattern> LanePatterns::derive(Value v, const ir::PerValue<Stride>& known) const {
  using enum ScalarOp;
  const Op& op = function_[v];
  if (op.code != Opcode::compute || op.args.size() > 2 || !ir::is_integer(op.type) ||
      ir::size_of(op.type) < 4)
    return std::nullopt;
  const Value first = op.args[0];
  std::optional<LanePattern> a = of(first, known);
  const std::optional<LanePattern> b = a ? of(op.args.back(), known) : std::nullopt;
  if (!a || !b || !ir::is_integer(function_[first].type)) return std::nullopt;
  if (op.is(convert))
    return ir::size_of(function_[first].type) >= ir::size_of(op.type) ||
                   ranges_[first].within(0, 1 << 30)
               ? a
               : std::nullopt;

  const int64_t constant = small_constant(op.args[1]);
  // If the pattern lies in bits that are zero in lane 0, no carry joins the two.
  const bool is_apart = std::ranges::all_of(
      *a, [&](int64_t each) { return each >= 0 && each >> std::min(zero_bits_[first], 30) == 0; });
  const bool divides = (op.is(div) || op.is(rem)) && std::has_single_bit<uint64_t>(constant) &&
                       ranges_[first].lowest >= 0;
  const bool shifts = constant > 0 && constant <= 20;
  const bool distributes =
      op.is(add) || op.is(sub) || (op.is(mul) && constant > 0) || (op.is(shl) && shifts) ||
      (is_apart && (divides || (op.is(shr) && shifts) || (op.is(bit_and) && constant > 0)));
  if (!distributes) return std::nullopt;
  for (int l = 0; l < lanes_; ++l) {
    const int64_t right = op.is(add) || op.is(sub) ? (*b)[l] : constant;
    (*a)[l] = static_cast<int64_t>(ir::evaluate(op.operation, ir::Scalar::i64, ir::Scalar::i64,
                                                ir::to_bits((*a)[l]), ir::to_bits(right)));
  }
  return a;
}

}  // namespace knap::analysis
