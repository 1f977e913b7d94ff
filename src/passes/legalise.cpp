#include "passes/legalise.hpp"

#include "ir/evaluate.hpp"

namespace knap::passes {
namespace {

class Legaliser : public Rewriter {
 public:
  Legaliser(const Function& function, const Target& target, Math math)
      : Rewriter(function), target_(target), math_(math) {
    for (Value v = 0; v < function.size(); ++v) {
      map[v] = rewrite(mapped(v));
      suggest_name(map[v], function[v].name);
    }
  }

 private:
  using O = Operation;

  Value real(Scalar type, double value) {
    return constant(type, ir::evaluate(O::convert, Scalar::f64, type, ir::to_bits(value)));
  }

  Value as_bits(Value value) {
    return bit_cast(value, ir::unsigned_of_size(ir::size_of(type_of(value))));
  }

  Value divide(O operation, Value a, Value b) {
    const Scalar type = type_of(a);
    const Value by_zero = with_constant(O::eq, b, 0);
    const Value overflows = ir::is_signed(type) && facts(a).lowest == Facts::of_type(type).lowest
                                ? with_constant(O::eq, b, -1)
                                : constant(Scalar::boolean, 0);
    const Value safe =
        binary(operation, a, select(binary(O::bit_or, by_zero, overflows), integer(type, 1), b));
    if (operation == O::rem) return select(by_zero, a, safe);
    return select(by_zero, integer(type, 0), select(overflows, unary(O::neg, a), safe));
  }

  Value extreme(O operation, Value a, Value b) {
    const Scalar type = type_of(a);
    if (target_.traits.has_min_max) return binary(operation, a, b);
    if (bits(a)) std::swap(a, b);
    const Value a_wins = binary(operation == O::min ? O::lt : O::gt, a, b);
    if (!ir::is_float(type)) return select(a_wins, a, b);

    const Value chosen = select(binary(O::bit_or, a_wins, binary(O::ne, b, b)), a, b);
    // A tie gives `b`, which is wrong only if it is the losing one of two zeros.
    const std::optional<uint64_t> known = bits(b);
    const uint64_t losing_zero =
        ir::evaluate(O::convert, Scalar::f64, type, ir::to_bits(operation == O::min ? 0.0 : -0.0));
    if (known && *known != losing_zero) return chosen;
    const Value merged =
        binary(operation == O::min ? O::bit_or : O::bit_and, as_bits(a), as_bits(b));
    return select(binary(O::eq, a, b), bit_cast(merged, type), chosen);
  }

  Value float_to_integer(Value x, Scalar type) {
    const Scalar from = type_of(x);
    const Facts range = Facts::of_type(type);
    if (ir::size_of(type) < 4) {
      const Value wide = float_to_integer(x, Scalar::i32);
      const Value low =
          extreme(O::max, wide, integer(Scalar::i32, static_cast<int64_t>(range.lowest)));
      return convert(
          extreme(O::min, low, integer(Scalar::i32, static_cast<int64_t>(range.highest))), type);
    }
    if (target_.traits.saturates_float_to_int32 && from == Scalar::f32 && ir::size_of(type) == 4) {
      return convert(x, type);
    }
    // Both bounds are powers of two, or zero, and so exact.
    const Value too_high = binary(O::ge, x, real(from, static_cast<double>(range.highest + 1)));
    const Value lowest = real(from, static_cast<double>(range.lowest));
    const Value inside = binary(O::bit_and, binary(O::gt, x, lowest), unary(O::bit_not, too_high));
    Value result = convert(select(inside, x, real(from, 0)), type);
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

  Value compute(Op op) {
    const Value a = op.args[0];
    const Value b = op.args.back();
    const bool on_integers = ir::is_integer(op.type);
    switch (op.operation) {
      case O::div:
      case O::rem: return on_integers ? divide(op.operation, a, b) : add(std::move(op));
      case O::shl:
      case O::shr:
        return binary(op.operation, a, with_constant(O::bit_and, b, ir::bits_of(op.type) - 1));
      case O::min:
      case O::max: return extreme(op.operation, a, b);
      case O::abs:
        return on_integers ? select(with_constant(O::lt, a, 0), unary(O::neg, a), a)
                           : add(std::move(op));
      case O::convert: return conversion(a, op.type);
      case O::bit_cast:
        // NVIDIA's assembler, given a bool's bits as a float, converts that float to 1.
        if (!ir::is_float(op.type) || !facts(a).within(0, 1)) return add(std::move(op));
        return select(with_constant(O::ne, a, 0), constant(op.type, 1), constant(op.type, 0));
      default: return add(std::move(op));
    }
  }

  bool lacks(const Op& update) const {
    if (update.atomic == ir::Atomic::add) {
      return update.type == Scalar::f32 && math_ == Math::reproducible &&
             target_.traits.atomic_add_flushes_denormals;
    }
    const bool is_extreme = update.atomic == ir::Atomic::min || update.atomic == ir::Atomic::max;
    return is_extreme && ir::is_float(update.type) && !target_.traits.has_atomic_float_min_max;
  }

  Value by_compare_exchange(const Op& update) {
    Op load = update;
    load.atomic = ir::Atomic::load;
    load.order = std::memory_order_relaxed;
    load.args.truncate(2);
    const Value seen = slot(add(load));
    add({.code = Code::loop});
    const Value expected = get(seen);
    Op exchange = update;
    exchange.atomic = ir::Atomic::compare_exchange;
    exchange.args = {update.args[0], update.args[1], expected,
                     compute({.code = Code::compute,
                              .type = update.type,
                              .operation = ir::operation_of(update.atomic),
                              .args = {expected, update.args[2]}})};
    const Value found = add(exchange);
    jump_if(binary(O::eq, as_bits(found), as_bits(expected)), Code::break_);
    set(seen, found);
    end();
    return get(seen);
  }

  Value rewrite(Op op) {
    const bool one_lane = target_.subgroup_size == 1;
    switch (op.code) {
      case Code::compute: return compute(std::move(op));
      case Code::assume_uniform:
        if (target_.traits.execution != detail::Execution::simd) return op.args[0];
        break;
      case Code::shuffle:
      case Code::any:
      case Code::ballot:
        if (one_lane) return convert(op.args[0], op.type);
        break;
      case Code::atomic:
        if (lacks(op)) return by_compare_exchange(op);
        break;
      default: break;
    }
    return add(std::move(op));
  }

  const Target& target_;
  Math math_;
};

}  // namespace

Function legalise(const Function& function, const Target& target, Math math) {
  return Legaliser(function, target, math).finish();
}

}  // namespace knap::passes
