#include "passes/facts.hpp"

#include <algorithm>
#include <bit>
#include <optional>

namespace knap::passes {

using namespace ir;
using ir::Function;  // not the public one

namespace {

constexpr int all_bits = 64;

Facts spanning(std::initializer_list<Wide> values, int zero_bits = 0) {
  return {std::min(values), std::max(values), std::min(zero_bits, all_bits)};
}

Facts product(const Facts& a, const Facts& b) {
  constexpr Wide large = Wide{1} << 63;
  const int zero_bits = a.zero_bits + b.zero_bits;
  if (a.highest > large && b.highest >= large) return spanning({-4 * large, 4 * large}, zero_bits);
  return spanning(
      {a.lowest * b.lowest, a.lowest * b.highest, a.highest * b.lowest, a.highest * b.highest},
      zero_bits);
}

/// The result before it wraps, for the operations that can.
std::optional<Facts> unwrapped(const Op& op, const FactTable& known) {
  const Facts a = known[op.args[0]];
  const Facts b = known[op.args.back()];
  const int common_zeros = std::min(a.zero_bits, b.zero_bits);
  switch (op.operation) {
    case Operation::add: return Facts{a.lowest + b.lowest, a.highest + b.highest, common_zeros};
    case Operation::sub: return Facts{a.lowest - b.highest, a.highest - b.lowest, common_zeros};
    case Operation::mul: return product(a, b);
    case Operation::neg: return Facts{-a.highest, -a.lowest, a.zero_bits};
    case Operation::shl:
      if (!b.within(0, bits_of(op.type) - 1)) return std::nullopt;
      return product(a, {Wide{1} << b.lowest, Wide{1} << b.highest, static_cast<int>(b.lowest)});
    default: return std::nullopt;
  }
}

Facts compared(Operation operation, const Facts& a, const Facts& b) {
  const auto verdict = [](bool always, bool never) { return Facts{always ? 1 : 0, never ? 0 : 1}; };
  const bool apart = a.highest < b.lowest || b.highest < a.lowest;
  switch (operation) {
    case Operation::eq: return verdict(false, apart);
    case Operation::ne: return verdict(apart, false);
    case Operation::lt: return verdict(a.highest < b.lowest, a.lowest >= b.highest);
    case Operation::le: return verdict(a.highest <= b.lowest, a.lowest > b.highest);
    case Operation::gt: return verdict(a.lowest > b.highest, a.highest <= b.lowest);
    default: return verdict(a.lowest >= b.highest, a.highest < b.lowest);
  }
}

Facts extreme(bool is_min, const Facts& a, const Facts& b) {
  const auto pick = [&](Wide x, Wide y) { return is_min ? std::min(x, y) : std::max(x, y); };
  return {pick(a.lowest, b.lowest), pick(a.highest, b.highest), std::min(a.zero_bits, b.zero_bits)};
}

Facts selected(const Op& op, const Function& function, const FactTable& known) {
  const Facts yes = known[op.args[1]];
  const Facts no = known[op.args[2]];
  // That is what `min` and `max` become for a target that lacks them.
  const Op& test = function[op.args[0]];
  if ((test.is(Operation::lt) || test.is(Operation::gt)) && test.args[0] == op.args[1] &&
      test.args[1] == op.args[2])
    return extreme(test.is(Operation::lt), yes, no);
  return spanning({yes.lowest, yes.highest, no.lowest, no.highest},
                  std::min(yes.zero_bits, no.zero_bits));
}

Facts computed(const Op& op, const Function& function, const FactTable& known) {
  const Facts any = Facts::of_type(op.type);
  const Scalar from = function[op.args[0]].type;
  if (is_float(from)) return any;
  const Facts a = known[op.args[0]];
  const Facts b = known[op.args.back()];
  if (is_comparison(op.operation)) return compared(op.operation, a, b);
  if (op.type == Scalar::boolean) return any;
  if (const std::optional<Facts> exact = unwrapped(op, known)) return *exact;

  const int common_zeros = std::min(a.zero_bits, b.zero_bits);
  switch (op.operation) {
    case Operation::convert: return a;
    case Operation::select: return selected(op, function, known);
    case Operation::min:
    case Operation::max: return extreme(op.is(Operation::min), a, b);
    case Operation::div:
      if (b.lowest < 0) return any;
      if (b.lowest == 0) return spanning({0, a.lowest, a.highest});
      return spanning(
          {a.lowest / b.lowest, a.lowest / b.highest, a.highest / b.lowest, a.highest / b.highest});
    case Operation::rem: {
      const Facts up_to_a = spanning({0, a.lowest, a.highest}, common_zeros);
      if (b.lowest <= 0) return up_to_a;
      return {std::max(up_to_a.lowest, 1 - b.highest), std::min(up_to_a.highest, b.highest - 1),
              common_zeros};
    }
    case Operation::bit_and: {
      const int zeros = std::max(a.zero_bits, b.zero_bits);
      if (a.lowest < 0 && b.lowest < 0) return {any.lowest, any.highest, zeros};
      return {
          0,
          std::min(a.lowest < 0 ? any.highest : a.highest, b.lowest < 0 ? any.highest : b.highest),
          zeros};
    }
    case Operation::bit_or:
    case Operation::bit_xor:
      if (a.lowest < 0 || b.lowest < 0) return any;
      return {0, (Wide{1} << std::bit_width(static_cast<uint64_t>(a.highest | b.highest))) - 1,
              common_zeros};
    case Operation::shr:
      if (!b.within(0, bits_of(op.type) - 1)) return spanning({0, a.lowest, a.highest});
      return spanning({a.lowest >> b.lowest, a.lowest >> b.highest, a.highest >> b.lowest,
                       a.highest >> b.highest});
    case Operation::abs: return {0, std::max(-a.lowest, a.highest)};
    case Operation::popcount:
    case Operation::countl_zero:
    case Operation::countr_zero: return {0, bits_of(op.type)};
    default: return any;
  }
}

Facts of_counter(const Op& op, const FactTable& known) {
  Facts any = Facts::of_type(op.type);
  if (rounds_of(op)) return any;
  const Facts begin = known[op.args[0]];
  const Facts end = known[op.args[1]];
  const Facts step = known[op.args[2]];
  const int zero_bits = std::min(begin.zero_bits, step.zero_bits);
  any.zero_bits = zero_bits;
  if (op.downward) {
    const Wide most_negative_step = is_signed(op.type) ? step.lowest : -1;
    if (end.lowest + 1 + most_negative_step < any.lowest) return any;
    return {std::min(end.lowest + 1, begin.highest), begin.highest, zero_bits};
  }
  if (end.highest - 1 + step.highest > any.highest) return any;
  return {begin.lowest, std::max(end.highest - 1, begin.lowest), zero_bits};
}

}  // namespace

Facts Facts::of_type(Scalar type) {
  if (type == Scalar::boolean) return {0, 1};
  const Wide values = Wide{1} << bits_of(type);
  return is_signed(type) ? Facts{-values / 2, values / 2 - 1} : Facts{0, values - 1};
}

bool Facts::fits(Scalar type) const {
  const Facts all = of_type(type);
  return within(all.lowest, all.highest);
}

Facts facts_of(const Op& op, const Function& function, const FactTable& known) {
  const Facts any = Facts::of_type(op.type);
  if (is_float(op.type) || op.is_array()) return any;
  Facts facts = any;
  switch (op.code) {
    case Code::constant: {
      const Wide value = is_signed(op.type) ? Wide{static_cast<int64_t>(op.bits)} : Wide{op.bits};
      return {value, value, std::countr_zero(op.bits)};
    }
    case Code::parameter: {
      const Parameter& p = function.parameters[op.index];
      if (p.role != Role::value) facts = {p.lowest, p.highest, p.zero_bits};
      break;
    }
    case Code::grid_id:
    case Code::flat_local_id:
    case Code::subgroup_id:
    case Code::lane: return {0, Wide{op.bits} - 1};
    case Code::compute: facts = computed(op, function, known); break;
    case Code::for_: return of_counter(op, known);
    default: break;
  }
  return facts.fits(op.type) ? facts : Facts{any.lowest, any.highest, facts.zero_bits};
}

FactTable find_facts(const Function& function) {
  FactTable known;
  known.reserve(function.ops.size());
  for (const Op& op : function.ops) known.push_back(facts_of(op, function, known));
  return known;
}

bool is_exact(const Op& op, const FactTable& known) {
  const std::optional<Facts> exact = unwrapped(op, known);
  return exact && exact->fits(op.type);
}

}  // namespace knap::passes
