#include "analysis/integer_range.hpp"

#include <algorithm>
#include <bit>
#include <optional>

namespace knap::analysis {

using namespace ir;
using ir::Function;  // not the public one

namespace {

constexpr int all_bits = 64;

IntegerRange hull(std::initializer_list<Int128> values, int zero_bits = 0) {
  return {std::min(values), std::max(values), std::min(zero_bits, all_bits)};
}

IntegerRange product(const IntegerRange& a, const IntegerRange& b) {
  constexpr Int128 large = Int128{1} << 63;
  const int zero_bits = a.zero_bits + b.zero_bits;
  if (a.highest > large && b.highest >= large) return hull({-4 * large, 4 * large}, zero_bits);
  return hull(
      {a.lowest * b.lowest, a.lowest * b.highest, a.highest * b.lowest, a.highest * b.highest},
      zero_bits);
}

/// The exact range of the result before wrapping, for the operations that can wrap.
std::optional<IntegerRange> unwrapped(const Op& op, const RangeTable& known) {
  const IntegerRange a = known[op.args[0]];
  const IntegerRange b = known[op.args.back()];
  const int common_zeros = std::min(a.zero_bits, b.zero_bits);
  switch (op.operation) {
    case ScalarOp::add:
      return IntegerRange{a.lowest + b.lowest, a.highest + b.highest, common_zeros};
    case ScalarOp::sub:
      return IntegerRange{a.lowest - b.highest, a.highest - b.lowest, common_zeros};
    case ScalarOp::mul: return product(a, b);
    case ScalarOp::neg: return IntegerRange{-a.highest, -a.lowest, a.zero_bits};
    case ScalarOp::shl:
      if (!b.within(0, bits_of(op.type) - 1)) return std::nullopt;
      return product(a,
                     {Int128{1} << b.lowest, Int128{1} << b.highest, static_cast<int>(b.lowest)});
    default: return std::nullopt;
  }
}

IntegerRange compared(ScalarOp operation, const IntegerRange& a, const IntegerRange& b) {
  const auto verdict = [](bool always, bool never) {
    return IntegerRange{always ? 1 : 0, never ? 0 : 1};
  };
  const bool apart = a.highest < b.lowest || b.highest < a.lowest;
  switch (operation) {
    case ScalarOp::eq: return verdict(false, apart);
    case ScalarOp::ne: return verdict(apart, false);
    case ScalarOp::lt: return verdict(a.highest < b.lowest, a.lowest >= b.highest);
    case ScalarOp::le: return verdict(a.highest <= b.lowest, a.lowest > b.highest);
    case ScalarOp::gt: return verdict(a.lowest > b.highest, a.highest <= b.lowest);
    case ScalarOp::ge: return verdict(a.lowest >= b.highest, a.highest < b.lowest);
    default: return {0, 1};
  }
}

IntegerRange min_or_max(bool is_min, const IntegerRange& a, const IntegerRange& b) {
  const auto pick = [&](Int128 x, Int128 y) { return is_min ? std::min(x, y) : std::max(x, y); };
  return {pick(a.lowest, b.lowest), pick(a.highest, b.highest), std::min(a.zero_bits, b.zero_bits)};
}

IntegerRange selected(const Op& op, const Function& function, const RangeTable& known) {
  const IntegerRange yes = known[op.args[1]];
  const IntegerRange no = known[op.args[2]];
  // Recognise the compare-and-select that replaces `min` and `max` on a target that lacks them.
  const Op& test = function[op.args[0]];
  if ((test.is(ScalarOp::lt) || test.is(ScalarOp::gt)) && test.args[0] == op.args[1] &&
      test.args[1] == op.args[2])
    return min_or_max(test.is(ScalarOp::lt), yes, no);
  return hull({yes.lowest, yes.highest, no.lowest, no.highest},
              std::min(yes.zero_bits, no.zero_bits));
}

IntegerRange computed(const Op& op, const Function& function, const RangeTable& known) {
  const IntegerRange any = IntegerRange::of_type(op.type);
  const Scalar from = function[op.args[0]].type;
  if (is_float(from)) return any;
  const IntegerRange a = known[op.args[0]];
  const IntegerRange b = known[op.args.back()];
  if (is_comparison(op.operation)) return compared(op.operation, a, b);
  if (op.type == Scalar::boolean) return any;
  if (const std::optional<IntegerRange> exact = unwrapped(op, known)) return *exact;

  const int common_zeros = std::min(a.zero_bits, b.zero_bits);
  switch (op.operation) {
    case ScalarOp::convert: return a;
    case ScalarOp::select: return selected(op, function, known);
    case ScalarOp::min:
    case ScalarOp::max: return min_or_max(op.is(ScalarOp::min), a, b);
    case ScalarOp::div:
      if (b.lowest < 0) return any;
      if (b.lowest == 0) return hull({0, a.lowest, a.highest});
      return hull(
          {a.lowest / b.lowest, a.lowest / b.highest, a.highest / b.lowest, a.highest / b.highest});
    case ScalarOp::rem: {
      const IntegerRange up_to_a = hull({0, a.lowest, a.highest}, common_zeros);
      if (b.lowest <= 0) return up_to_a;
      return {std::max(up_to_a.lowest, 1 - b.highest), std::min(up_to_a.highest, b.highest - 1),
              common_zeros};
    }
    case ScalarOp::bit_and: {
      const int zeros = std::max(a.zero_bits, b.zero_bits);
      if (a.lowest < 0 && b.lowest < 0) return {any.lowest, any.highest, zeros};
      if (b.within(0, (Int128{1} << a.zero_bits) - 1)) return {0, 0, all_bits};
      return {
          0,
          std::min(a.lowest < 0 ? any.highest : a.highest, b.lowest < 0 ? any.highest : b.highest),
          zeros};
    }
    case ScalarOp::bit_or:
    case ScalarOp::bit_xor:
      if (a.lowest < 0 || b.lowest < 0) return any;
      return {0, (Int128{1} << std::bit_width(static_cast<uint64_t>(a.highest | b.highest))) - 1,
              common_zeros};
    case ScalarOp::shr:
      if (!b.within(0, bits_of(op.type) - 1)) return hull({0, a.lowest, a.highest});
      return hull({a.lowest >> b.lowest, a.lowest >> b.highest, a.highest >> b.lowest,
                   a.highest >> b.highest},
                  std::max(a.zero_bits - static_cast<int>(b.highest), 0));
    case ScalarOp::abs: return {0, std::max(-a.lowest, a.highest)};
    case ScalarOp::popcount:
    case ScalarOp::countl_zero:
    case ScalarOp::countr_zero: return {0, bits_of(op.type)};
    default: return any;
  }
}

IntegerRange of_counter(const Op& op, const RangeTable& known) {
  IntegerRange any = IntegerRange::of_type(op.type);
  if (trip_count_form_of(op)) return any;
  const IntegerRange begin = known[op.args[0]];
  const IntegerRange end = known[op.args[1]];
  const IntegerRange step = known[op.args[2]];
  const int zero_bits = std::min(begin.zero_bits, step.zero_bits);
  any.zero_bits = zero_bits;
  if (op.downward) {
    const Int128 max_negative_step = is_signed(op.type) ? step.lowest : -1;
    if (end.lowest + 1 + max_negative_step < any.lowest) return any;
    return {std::min(end.lowest + 1, begin.highest), begin.highest, zero_bits};
  }
  if (end.highest - 1 + step.highest > any.highest) return any;
  return {begin.lowest, std::max(end.highest - 1, begin.lowest), zero_bits};
}

}  // namespace

IntegerRange IntegerRange::of_type(Scalar type) {
  if (type == Scalar::boolean) return {0, 1};
  const Int128 values = Int128{1} << bits_of(type);
  return is_signed(type) ? IntegerRange{-values / 2, values / 2 - 1} : IntegerRange{0, values - 1};
}

bool IntegerRange::fits(Scalar type) const {
  const IntegerRange all = of_type(type);
  return within(all.lowest, all.highest);
}

IntegerRange range_of(const Op& op, const Function& function, const RangeTable& known) {
  const IntegerRange any = IntegerRange::of_type(op.type);
  if (is_float(op.type) || op.is_array()) return any;
  IntegerRange range = any;
  switch (op.code) {
    case Opcode::constant: {
      const Int128 value =
          is_signed(op.type) ? Int128{static_cast<int64_t>(op.bits)} : Int128{op.bits};
      return {value, value, std::countr_zero(op.bits)};
    }
    case Opcode::parameter: {
      const Parameter& p = function.parameters[op.index];
      if (p.role != Role::value) range = {p.lowest, p.highest, p.zero_bits};
      break;
    }
    case Opcode::grid_id:
    case Opcode::flat_local_id:
    case Opcode::subgroup_id:
    case Opcode::lane: return {0, Int128{op.bits} - 1};
    case Opcode::compute: range = computed(op, function, known); break;
    case Opcode::for_: return of_counter(op, known);
    default: break;
  }
  return range.fits(op.type) ? range : IntegerRange{any.lowest, any.highest, range.zero_bits};
}

RangeTable find_ranges(const Function& function) {
  RangeTable known;
  known.reserve(function.ops.size());
  for (const Op& op : function.ops) {
    // A slot that only carries a value across a barrier is assigned once.
    const bool is_carried =
        (op.code == Opcode::get || op.code == Opcode::set) && function[op.args[0]].pure;
    if (is_carried && op.code == Opcode::set) known[op.args[0]] = known[op.args[1]];
    known.push_back(is_carried ? IntegerRange(known[op.args[0]]) : range_of(op, function, known));
  }
  return known;
}

bool cannot_wrap(const Op& op, const RangeTable& known) {
  const std::optional<IntegerRange> exact = unwrapped(op, known);
  return exact && exact->fits(op.type);
}

}  // namespace knap::analysis
