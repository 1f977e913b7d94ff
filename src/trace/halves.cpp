#include "trace/halves.hpp"

#include <algorithm>
#include <cmath>

#include "ir/evaluate.hpp"

namespace knap::tracing {
namespace {

int digits_of(Scalar real) { return real == Scalar::f64 ? 53 : 24; }

Value real_constant(Recorder& r, Scalar type, double value) {
  return r.convert(r.constant(Scalar::f64, ir::to_bits(value)), type);
}

/// Whether converting the operand to `half` is known to keep its value.
bool fits_in_half(const Recorder& r, Value operand, Scalar half) {
  const Scalar type = r.type_of(operand);
  if (ir::is_float(type) || ir::size_of(type) == 1) return true;
  const std::optional<int64_t> known = r.known(operand);
  if (!known) return false;
  const auto survives = [&](auto value) {
    return half == Scalar::f16 ? float16(value) == value : bfloat16(value) == value;
  };
  return ir::is_signed(type) ? survives(*known) : survives(ir::to_bits(*known));
}

/// Rounds an integer to odd at the precision of `wide`. The result stays on the same side of every
/// 16-bit float, and of every midpoint between two, so rounding it again is correct.
Value rounded_to_odd(Recorder& r, Value operand, Scalar wide) {
  using enum ScalarOp;
  const Scalar type = r.type_of(operand);
  if (ir::is_float(type) || ir::bits_of(type) <= digits_of(wide)) return operand;
  const Scalar plain = ir::unsigned_of_size(ir::size_of(type));
  const Value size = r.convert(ir::is_signed(type) ? r.compute(abs, {operand}) : operand, plain);
  const Value spare = r.compute(countl_zero, {r.compute(bit_or, {size, r.integer(1, plain)})});
  const int64_t max_lost = (int64_t{1} << (ir::bits_of(type) - digits_of(wide))) - 1;
  const Value lost = r.convert(r.compute(shr, {r.integer(max_lost, plain), spare}), type);
  const Value sticky = r.compute(add, {r.compute(bit_and, {operand, lost}), lost});
  const Value marked = r.compute(bit_or, {operand, sticky});
  return r.compute(bit_and, {marked, r.compute(bit_not, {lost})});
}

/// Enlarges a tiny nonzero `term` until adding it changes `whole`, which may be a rounding tie.
Value noticeable(Recorder& r, Value term, Value whole) {
  using enum ScalarOp;
  const Scalar type = r.type_of(term);
  const Value zero = real_constant(r, type, 0);
  const Value fraction = real_constant(r, type, std::ldexp(1, 1 - digits_of(type)));
  const Value least = r.compute(mul, {r.compute(abs, {whole}), fraction});
  const Value signed_least =
      r.compute(select, {r.compute(lt, {term, zero}), r.compute(neg, {least}), least});
  const Value raised = r.compute(select, {r.compute(eq, {term, zero}), term, signed_least});
  return r.compute(select, {r.compute(lt, {r.compute(abs, {term}), least}), raised, term});
}

/// The sum or difference of a 16-bit float and an integer, computed in `wide`.
Value sum_with_integer(Recorder& r, ScalarOp operation, Scalar wide, const ir::Operands& given) {
  using enum ScalarOp;
  const bool is_half_first = ir::is_half(r.type_of(given[0]));
  const auto in_order = [&](Value of_half, Value of_integer) {
    return is_half_first ? r.compute(operation, {of_half, of_integer})
                         : r.compute(operation, {of_integer, of_half});
  };
  const Value term = given[is_half_first ? 0 : 1];
  const Value integer = given[is_half_first ? 1 : 0];
  const Scalar half = r.type_of(term);
  const Value odd = rounded_to_odd(r, integer, wide);
  const Value whole = r.convert(odd, wide);
  const Value wide_term = r.convert(term, wide);
  // A double holds every sum with a float16 that does not overflow.
  const bool is_exact = half == Scalar::f16 && wide == Scalar::f64;
  const Value sum = in_order(is_exact ? wide_term : noticeable(r, wide_term, whole), whole);
  const Value rounded = r.convert(sum, half);
  if (half == Scalar::f16 || odd == integer) return rounded;

  // The bits that the integer lost matter only if the terms cancel. Their sum is then an integer.
  const Scalar plain = ir::size_of(r.type_of(integer)) == 8 ? Scalar::i64 : Scalar::i32;
  const Value rest = r.convert(r.compute(sub, {integer, odd}), plain);
  const Value zero = r.integer(0, plain);
  const Value exact = r.compute(add, {r.convert(sum, plain), in_order(zero, rest)});
  const Value quarter = r.compute(mul, {r.compute(abs, {whole}), real_constant(r, wide, 0.25)});
  const Value cancels = r.compute(lt, {r.compute(abs, {sum}), quarter});
  const Value is_corrected = r.compute(bit_and, {cancels, r.compute(ne, {rest, zero})});
  return r.compute(select, {is_corrected, r.convert(exact, half), rounded});
}

}  // namespace

Value compute_with_halves(Recorder& r, ScalarOp operation, Scalar half, ir::Operands operands) {
  const bool is_sum = operation == ScalarOp::add || operation == ScalarOp::sub;
  const bool is_arithmetic = is_sum || operation == ScalarOp::mul || operation == ScalarOp::div ||
                             operation == ScalarOp::fma;
  const auto fits = [&](Value operand) { return fits_in_half(r, operand, half); };
  // The remaining operations return one of their operands, so the operands can be rounded first.
  if (!(is_arithmetic || ir::is_comparison(operation)) || std::ranges::all_of(operands, fits)) {
    for (Value& operand : operands) operand = r.convert(operand, half);
    return r.compute(operation, std::move(operands));
  }

  const bool may_use_double =
      r.kernel.target.has_double || r.kernel.module.math == Math::reproducible;
  const Scalar wide = is_arithmetic && may_use_double ? Scalar::f64 : Scalar::f32;
  if (is_sum) return sum_with_integer(r, operation, wide, operands);
  for (Value& operand : operands) operand = r.convert(rounded_to_odd(r, operand, wide), wide);
  const Value result = r.compute(operation, std::move(operands));
  return is_arithmetic ? r.convert(result, half) : result;
}

}  // namespace knap::tracing
