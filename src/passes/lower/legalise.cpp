#include "passes/lower/legalise.hpp"

#include "ir/evaluate.hpp"
#include "passes/lower/exact_products.hpp"
#include "passes/lower/shuffles.hpp"
#include "passes/optimise/fold.hpp"
#include "passes/prepare/contract.hpp"
#include "target/target_info.hpp"

namespace knap::passes {
namespace {

class Legaliser : public Rewriter {
 public:
  Legaliser(const Function& function, const ir::Module& module, const Target& target)
      : Rewriter(function),
        target_(target),
        math_(module.math),
        threads_(module.form.items_per_group()) {
    for (Value v = 0; v < function.size(); ++v) {
      map[v] = rewrite(mapped(v));
      if (map[v] != no_value) suggest_name(map[v], function[v].name);
    }
  }

 private:
  using O = ScalarOp;

  Value real(Scalar type, double value) {
    return constant(type, ir::evaluate(O::convert, Scalar::f64, type, ir::to_bits(value)));
  }

  Value as_bits(Value value) {
    return bit_cast(value, ir::unsigned_of_size(ir::size_of(type_of(value))));
  }

  Value rounded(const Op& op) {
    const Value a = op.args[0];
    Value result = add(op);
    const bool is_misrounded =
        op.type == Scalar::f64 && needs(target_, Workaround::emulated_double_rounding);
    if ((op.is(O::rint) || is_misrounded) && math_ != Math::fast) {
      const Value no_fraction = real(op.type, op.type == Scalar::f32 ? 0x1p23 : 0x1p52);
      const Value size = unary(O::abs, a);
      Value whole = binary(O::sub, binary(O::add, size, no_fraction), no_fraction);
      if (!op.is(O::rint)) {
        const Value grows = op.is(O::trunc)
                                ? constant(Scalar::boolean, 0)
                                : binary(op.is(O::ceil) ? O::gt : O::lt, a, real(op.type, 0));
        const Value one = real(op.type, 1);
        const Value up = select(binary(O::lt, whole, size), binary(O::add, whole, one), whole);
        whole = select(grows, up,
                       select(binary(O::gt, whole, size), binary(O::sub, whole, one), whole));
      }
      result = select(binary(O::lt, size, no_fraction), whole, a);
    }
    const Value sign =
        with_constant(O::bit_and, as_bits(a), int64_t{-1} << (ir::bits_of(op.type) - 1));
    return bit_cast(binary(O::bit_or, as_bits(result), sign), op.type);
  }

  Value divide(O operation, Value a, Value b) {
    const Scalar type = type_of(a);
    if (ir::is_signed(type) && !features_of(target_).has_signed_remainder &&
        std::min(integer_range(a).lowest, integer_range(b).lowest) >= 0) {
      const Scalar plain = ir::unsigned_of_size(ir::size_of(type));
      const Value dividend = convert(a, plain);
      return convert(divide(operation, dividend, convert(b, plain)), type);
    }
    const Value by_zero = with_constant(O::eq, b, 0);
    const Value overflows =
        ir::is_signed(type) && integer_range(a).lowest == IntegerRange::of_type(type).lowest
            ? with_constant(O::eq, b, -1)
            : constant(Scalar::boolean, 0);
    const Value divisor = select(binary(O::bit_or, by_zero, overflows), integer(type, 1), b);
    const bool by_division = operation == O::rem && !features_of(target_).has_signed_remainder &&
                             std::min(integer_range(a).lowest, integer_range(b).lowest) < 0;
    const Value safe = by_division
                           ? binary(O::sub, a, binary(O::mul, binary(O::div, a, divisor), divisor))
                           : binary(operation, a, divisor);
    if (operation == O::rem) return select(by_zero, a, safe);
    return select(by_zero, integer(type, 0), select(overflows, unary(O::neg, a), safe));
  }

  Value min_or_max(O operation, Value a, Value b) {
    const Scalar type = type_of(a);
    if (features_of(target_).has_min_max) return binary(operation, a, b);
    if (bits(a)) std::swap(a, b);
    const bool is_scalar_schedule =
        execution_of(target_) == Execution::simd && target_.subgroup_size == 1;
    if (is_scalar_schedule && ir::is_float(type) && !bits(b)) return binary(operation, a, b);
    const Value a_wins = binary(operation == O::min ? O::lt : O::gt, a, b);
    if (!ir::is_float(type)) return select(a_wins, a, b);

    const Value chosen = select(binary(O::bit_or, a_wins, binary(O::ne, b, b)), a, b);
    // A tie gives `b`, which is wrong only if `b` is the zero whose sign should lose.
    const std::optional<uint64_t> known = bits(b);
    const uint64_t losing_zero =
        ir::evaluate(O::convert, Scalar::f64, type, ir::to_bits(operation == O::min ? 0.0 : -0.0));
    if (known && *known != losing_zero) return chosen;
    const Value merged =
        binary(operation == O::min ? O::bit_or : O::bit_and, as_bits(a), as_bits(b));
    return select(binary(O::eq, a, b), bit_cast(merged, type), chosen);
  }

  Value convert_in_range(Value x, Scalar type) {
    if (ir::size_of(type) < 8 || !needs(target_, Workaround::emulated_rounding))
      return convert(x, type);
    // Convert each 32-bit half separately. If only the low half is used, a driver may convert
    // straight to 32 bits, which saturates.
    const Scalar from = type_of(x);
    const Value size = unary(O::abs, x);
    const Value high = convert(binary(O::mul, size, real(from, 0x1p-32)), Scalar::u32);
    const Value rest =
        binary(O::sub, size, binary(O::mul, convert(high, from), real(from, 0x1p32)));
    const Value low = convert(convert(rest, Scalar::u32), type);
    const Value whole = binary(O::bit_or, with_constant(O::shl, convert(high, type), 32), low);
    if (!ir::is_signed(type)) return whole;
    return select(binary(O::lt, x, real(from, 0)), unary(O::neg, whole), whole);
  }

  Value fma(Value a, Value b, Value c) {
    const Op op{
        .code = Opcode::compute, .type = type_of(a), .operation = O::fma, .args = {a, b, c}};
    return add(features_of(target_).may_split_fma ? as_mad(op) : op);
  }

  /// Refines a quotient or a square root by Newton's method, so that a representable result is
  /// exact. Vulkan promises only a float's precision even for a double, which therefore takes two
  /// steps.
  Value refined(const Op& op) {
    const Features& features = features_of(target_);
    const bool is_double = op.type == Scalar::f64;
    Value result = add(op);
    if (math_ == Math::fast ||
        !(is_double ? features.approximates_double_division : features.approximates_division))
      return result;
    const bool is_root = op.is(O::sqrt);
    const Value slope =
        binary(O::div, real(op.type, is_root ? 0.5 : 1), is_root ? result : op.args[1]);
    for (int steps = is_double ? 2 : 1; steps > 0; --steps) {
      const Value factor = is_root ? result : op.args[1];
      const Value error = features.may_split_fma
                              ? emulated_residual(*this, op.args[0], result, factor)
                              : fma(unary(O::neg, result), factor, op.args[0]);
      const Value better = fma(error, slope, result);
      const Value is_finite = binary(O::lt, unary(O::abs, better), real(op.type, INFINITY));
      result = select(binary(O::bit_and, is_finite, binary(O::ne, error, real(op.type, 0))), better,
                      result);
    }
    return result;
  }

  Value float_to_integer(Value x, Scalar type) {
    const Scalar from = type_of(x);
    const IntegerRange range = IntegerRange::of_type(type);
    if (ir::size_of(type) < 4) {
      const Value wide = float_to_integer(x, Scalar::i32);
      const Value low =
          min_or_max(O::max, wide, integer(Scalar::i32, static_cast<int64_t>(range.lowest)));
      return convert(
          min_or_max(O::min, low, integer(Scalar::i32, static_cast<int64_t>(range.highest))), type);
    }
    if (features_of(target_).saturates_float_to_int32 && from == Scalar::f32 &&
        ir::size_of(type) == 4) {
      return convert(x, type);
    }
    if (is_choice_of_constants(*this, x)) return convert(x, type);  // this conversion folds
    // Both bounds are powers of two, or zero, and so exact.
    const Value too_high = binary(O::ge, x, real(from, static_cast<double>(range.highest + 1)));
    const Value lowest = real(from, static_cast<double>(range.lowest));
    const Value inside = binary(O::bit_and, binary(O::gt, x, lowest), unary(O::bit_not, too_high));
    Value result = convert_in_range(select(inside, x, real(from, 0)), type);
    if (ir::is_signed(type)) {
      result = select(binary(O::le, x, lowest), constant(type, static_cast<uint64_t>(range.lowest)),
                      result);
    }
    return select(too_high, constant(type, static_cast<uint64_t>(range.highest)), result);
  }

  Value conversion(Value x, Scalar type) {
    const Scalar from = type_of(x);
    if (type == Scalar::boolean)
      return with_constant(O::ne, ir::size_of(from) < 4 ? convert(x, Scalar::i32) : x, 0);
    return ir::is_float(from) && !ir::is_float(type) ? float_to_integer(x, type) : convert(x, type);
  }

  void hide_float_zeros(Op& op) {
    if (!op.is(O::add) && !op.is(O::sub) && !op.is(O::mul) && !op.is(O::div) && !op.is(O::fma))
      return;
    for (Value& operand : op.args) {
      if (bits(operand).value_or(1) << (65 - ir::bits_of(op.type)) != 0) continue;
      const Value zero = add({.code = Opcode::opaque_zero, .type = Scalar::u32});
      const Value sign = as_bits(operand);
      operand = bit_cast(binary(O::bit_or, convert(zero, type_of(sign)), sign), op.type);
    }
  }

  Value compute(Op op) {
    if (ir::is_float(op.type) && math_ != Math::fast &&
        needs(target_, Workaround::opaque_float_zeros))
      hide_float_zeros(op);
    const Value a = op.args[0];
    const Value b = op.args.back();
    const bool on_integers = ir::is_integer(op.type);
    switch (op.operation) {
      case O::sub:

        if (!on_integers && bits(a) == 0 && needs(target_, Workaround::subtraction_from_zero))
          return select(binary(O::eq, b, a), a, unary(O::neg, b));
        return add(std::move(op));
      case O::fma:
        if ((features_of(target_).may_split_fma || features_of(target_).has_faulty_fma) &&
            math_ != Math::fast)
          return emulated_fma(*this, a, op.args[1], b);
        return add(std::move(op));
      case O::floor:
      case O::ceil:
      case O::trunc:
      case O::rint:
        return needs(target_, Workaround::emulated_rounding) ? rounded(op) : add(std::move(op));
      case O::div:
      case O::rem: return on_integers ? divide(op.operation, a, b) : refined(op);
      case O::sqrt: return refined(op);
      case O::shl:
      case O::shr:
        return binary(op.operation, a, with_constant(O::bit_and, b, ir::bits_of(op.type) - 1));
      case O::min:
      case O::max: return min_or_max(op.operation, a, b);
      case O::abs:
        return on_integers ? select(with_constant(O::lt, a, 0), unary(O::neg, a), a)
                           : add(std::move(op));
      case O::convert: return conversion(a, op.type);
      case O::bit_cast:
        // Use a select of two constants, so that `fold` does any later conversion, not the driver.
        if (!needs(target_, Workaround::selected_tiny_floats) || !ir::is_float(op.type) ||
            !integer_range(a).within(0, 1))
          return add(std::move(op));
        return select(with_constant(O::ne, a, 0), constant(op.type, 1), constant(op.type, 0));
      default: return add(std::move(op));
    }
  }

  Value shuffle_words(const Op& shuffle) {
    const Value flat = add({.code = Opcode::flat_local_id, .type = Scalar::i32, .bits = threads_});
    const int lanes = target_.subgroup_size;
    const Value from = source_lane(*this, shuffle, with_constant(O::rem, flat, lanes), lanes);
    const auto move = [&](Value word) {
      return add({.code = Opcode::shuffle,
                  .type = Scalar::u32,
                  .args = {convert(word, Scalar::u32), from}});
    };
    const bool is_float = ir::is_float(shuffle.type);
    Value bits = is_float ? as_bits(shuffle.args[0]) : shuffle.args[0];
    if (ir::size_of(shuffle.type) == 8) {
      const Value low = convert(move(bits), Scalar::u64);
      const Value high = convert(move(with_constant(O::shr, bits, 32)), Scalar::u64);
      bits = binary(O::bit_or, low, with_constant(O::shl, high, 32));
    } else {
      bits = move(bits);
    }
    return is_float ? bit_cast(bits, shuffle.type) : convert(bits, shuffle.type);
  }

  bool lacks(const Op& update) const {
    const Features& features = features_of(target_);
    // `make_arrays_of_words` may later turn such an array into unsigned words.
    const bool may_lose_type =
        !features.has_pointers && (*this)[update.args[0]].space == ir::Space::shared;
    if (update.atomic == ir::Atomic::min || update.atomic == ir::Atomic::max) {
      return ir::is_float(update.type) ? !features.has_atomic_float_min_max
                                       : may_lose_type && ir::is_signed(update.type);
    }
    if (update.atomic != ir::Atomic::add || !ir::is_float(update.type)) return false;
    if (update.type == Scalar::f64) return !features.has_float_atomics;
    return !features.has_atomic_f32_add || may_lose_type ||
           (math_ == Math::reproducible && features.atomic_add_flushes_denormals);
  }

  /// Adds an atomic that the target has, or one that only moves a float's bits.
  Value atomic(Op op) {
    const Scalar type = op.type;
    if (!ir::is_float(type) || features_of(target_).has_float_atomics ||
        op.atomic == ir::Atomic::add)
      return add(std::move(op));
    op.type = ir::unsigned_of_size(ir::size_of(type));
    for (Value& operand : std::span(op.args).subspan(2)) operand = as_bits(operand);
    return bit_cast(add(std::move(op)), type);
  }

  Value by_compare_exchange(const Op& update) {
    Op load = update;
    load.atomic = ir::Atomic::load;
    load.order = std::memory_order_relaxed;
    load.args.truncate(2);
    const Value seen = slot(atomic(load));
    add({.code = Opcode::loop});
    const Value expected = get(seen);
    Op exchange = update;
    exchange.atomic = ir::Atomic::compare_exchange;
    exchange.args = {update.args[0], update.args[1], expected,
                     compute({.code = Opcode::compute,
                              .type = update.type,
                              .operation = ir::operation_of(update.atomic),
                              .args = {expected, update.args[2]}})};
    const Value found = atomic(exchange);
    jump_if(binary(O::eq, as_bits(found), as_bits(expected)), Opcode::break_);
    set(seen, found);
    end();
    return get(seen);
  }

  Value rewrite(Op op) {
    const bool one_lane = target_.subgroup_size == 1;
    switch (op.code) {
      case Opcode::compute: return compute(std::move(op));
      case Opcode::lookup:
        if (const auto last = static_cast<int64_t>(op.bits) - 1;
            !integer_range(op.args[0]).within(0, last))
          op.args[0] = convert(
              compute({.code = Opcode::compute,
                       .type = Scalar::u32,
                       .operation = O::min,
                       .args = {convert(op.args[0], Scalar::u32), integer(Scalar::u32, last)}}),
              Scalar::i32);
        break;
      case Opcode::assume_uniform:
        if (one_lane || execution_of(target_) != Execution::simd) return op.args[0];
        break;
      case Opcode::shuffle:
      case Opcode::any:
      case Opcode::ballot:
        if (one_lane) return convert(op.args[0], op.type);
        if (op.code == Opcode::shuffle && !features_of(target_).has_all_shuffles)
          return shuffle_words(op);
        break;
      case Opcode::barrier:
        if (one_lane && op.scope == Scope::subgroup) return no_value;
        break;
      case Opcode::atomic:
        if (needs(target_, Workaround::relaxed_atomics)) op.order = std::memory_order_relaxed;
        return lacks(op) ? by_compare_exchange(op) : atomic(std::move(op));
      default: break;
    }
    return add(std::move(op));
  }

  const Target& target_;
  Math math_;
  uint64_t threads_;
};

}  // namespace

Function legalise(const Function& function, const ir::Module& module, const Target& target) {
  return Legaliser(function, module, target).finish();
}

}  // namespace knap::passes
