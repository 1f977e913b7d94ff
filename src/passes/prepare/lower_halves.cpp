#include "passes/prepare/lower_halves.hpp"

#include "passes/builder.hpp"
#include "target/target_info.hpp"

namespace knap::passes {
namespace {

Scalar without_halves(Scalar type) { return ir::is_half(type) ? Scalar::u16 : type; }

Function header_without_halves(const Function& function) {
  Function header = function.header();
  for (ir::Parameter& parameter : header.parameters)
    parameter.type = without_halves(parameter.type);
  for (Scalar& type : header.results) type = without_halves(type);
  return header;
}

class HalfLowerer : public Rewriter {
 public:
  HalfLowerer(const Function& function, const Target& target)
      : Rewriter(function, header_without_halves(function)), target_(target) {
    for (Value v = 0; v < function.size(); ++v) {
      Op op = mapped(v);
      const Scalar to = std::exchange(op.type, without_halves(op.type));
      const bool converts_half =
          op.is(O::convert) && (ir::is_half(to) || ir::is_half(function[function[v].args[0]].type));
      const bool is_pair = op.code == Opcode::intrinsic && op.intrinsic() == Intrinsic::pair;
      map[v] = converts_half ? conversion(function[v].args[0], to)
               : is_pair     ? paired(op.args[0], op.args[1])
                             : add(std::move(op));
    }
  }

 private:
  using O = ScalarOp;
  using Intrinsic = ir::Intrinsic;

  /// The difference between the exponent biases of float and float16, in a float's exponent field.
  static constexpr int64_t rebias = (127 - 15) << 23;
  static constexpr int64_t infinity = 0x7F800000;

  Value real(float value) { return constant(Scalar::f32, ir::to_bits(value)); }
  Value word(int64_t value) { return integer(Scalar::u32, value); }
  Value intrinsic(Intrinsic which, Scalar type, ir::Operands operands) {
    return add({.code = Opcode::intrinsic,
                .type = type,
                .index = static_cast<uint32_t>(which),
                .args = std::move(operands)});
  }

  Value widened(Value half, Scalar type) {
    const Value all = convert(half, Scalar::u32);
    if (type == Scalar::bf16) return bit_cast(with_constant(O::shl, all, 16), Scalar::f32);
    if (features_of(target_).converts_float16 && !bits(half))
      return intrinsic(Intrinsic::from_float16, Scalar::f32, {half});
    const Value size = with_constant(O::bit_and, all, 0x7FFF);
    const Value lift = select(with_constant(O::lt, size, 0x7C00), word(rebias), word(2 * rebias));
    const Value normal = binary(O::add, with_constant(O::shl, size, 13), lift);
    const Value whole = convert(convert(size, Scalar::i32), Scalar::f32);
    const Value denormal = bit_cast(binary(O::mul, whole, real(0x1p-24F)), Scalar::u32);
    const Value unsigned_result = select(with_constant(O::lt, size, 0x400), denormal, normal);
    const Value sign = with_constant(O::shl, with_constant(O::bit_and, all, 0x8000), 16);
    return bit_cast(binary(O::bit_or, unsigned_result, sign), Scalar::f32);
  }

  Value shifted_to_nearest_even(Value value, int dropped) {
    const Value is_odd = with_constant(O::bit_and, with_constant(O::shr, value, dropped), 1);
    const Value raised =
        with_constant(O::add, binary(O::add, value, is_odd), (1 << (dropped - 1)) - 1);
    return with_constant(O::shr, raised, dropped);
  }

  Value narrowed(Value x, Scalar type) {
    const bool is_brain = type == Scalar::bf16;
    if ((is_brain || has_ptx_matrix_unit(target_) ? has_ptx_matrix_unit(target_)
                                                  : features_of(target_).converts_float16) &&
        !bits(x))
      return intrinsic(is_brain ? Intrinsic::to_bfloat16 : Intrinsic::to_float16, Scalar::u16, {x});
    const Value all = bit_cast(x, Scalar::u32);
    const Value size = with_constant(O::bit_and, all, INT32_MAX);
    Value result = shifted_to_nearest_even(size, is_brain ? 16 : 13);
    if (!is_brain) {
      // The ulp of 0.5F equals that of a denormal float16, so adding 0.5 does the rounding.
      const Value sum = binary(O::add, bit_cast(size, Scalar::f32), real(0.5F));
      const Value denormal = with_constant(O::bit_and, bit_cast(sum, Scalar::u32), 0x7FF);
      const Value normal =
          with_constant(O::min, with_constant(O::sub, result, rebias >> 13), 0x7C00);
      result = select(with_constant(O::lt, size, rebias + (1 << 23)), denormal, normal);
    }
    result = select(with_constant(O::gt, size, infinity), word(0x7FFF), result);
    const Value sign = with_constant(O::bit_and, with_constant(O::shr, all, 16), 0x8000);
    return convert(binary(O::bit_or, result, sign), Scalar::u16);
  }

  // The next two functions round to odd, so that a second rounding causes no double-rounding error.

  Value odd_float_of_double(Value x) {
    const Value nearest = convert(x, Scalar::f32);
    const Value back = convert(nearest, Scalar::f64);
    const Value size = unary(O::abs, x);
    const Value went_up = convert(binary(O::gt, unary(O::abs, back), size), Scalar::u32);
    const Value truncated = binary(O::sub, bit_cast(nearest, Scalar::u32), went_up);
    const Value is_inexact = convert(binary(O::ne, back, x), Scalar::u32);
    return bit_cast(binary(O::bit_or, truncated, is_inexact), Scalar::f32);
  }

  Value odd_float_of_integer(Value x) {
    const Scalar plain = ir::unsigned_of_size(ir::size_of(type_of(x)));
    const Value size = convert(unary(O::abs, x), plain);
    const Value spare = unary(O::countl_zero, with_constant(O::bit_or, size, 1));
    const Value lost = binary(O::shr, with_constant(O::shr, integer(plain, -1), 24), spare);
    const Value sticky = binary(O::add, binary(O::bit_and, size, lost), lost);
    const Value kept = binary(O::bit_or, size, sticky);
    const Value real = convert(binary(O::bit_and, kept, unary(O::bit_not, lost)), Scalar::f32);
    return select(with_constant(O::lt, x, 0), unary(O::neg, real), real);
  }

  /// Uses a float16 instruction if there is one. A float has enough digits that rounding its sum or
  /// product to float16 gives the same result.
  Value native_arithmetic(const Op& op) {
    const auto is_float16 = [&](Value arg) {
      return source[arg].is(O::convert) && source[source[arg].args[0]].type == Scalar::f16;
    };
    if (!takes_ptx(target_) || !(op.is(O::add) || op.is(O::sub) || op.is(O::mul)) ||
        !std::ranges::all_of(op.args, is_float16))
      return no_value;
    return intrinsic(op.is(O::add)   ? Intrinsic::add_float16
                     : op.is(O::sub) ? Intrinsic::sub_float16
                                     : Intrinsic::mul_float16,
                     Scalar::u16,
                     {map[source[op.args[0]].args[0]], map[source[op.args[1]].args[0]]});
  }

  /// One instruction rounds two floats several times as fast as another rounds one.
  Value paired(Value low, Value high) {
    const Op a = (*this)[low], b = (*this)[high];
    if (has_ptx_matrix_unit(target_) && a.code == Opcode::intrinsic && b.code == a.code &&
        b.index == a.index) {
      if (a.intrinsic() == Intrinsic::to_float16)
        return intrinsic(Intrinsic::pair_to_float16, Scalar::u32, {b.args[0], a.args[0]});
      if (a.intrinsic() == Intrinsic::to_bfloat16)
        return intrinsic(Intrinsic::pair_to_bfloat16, Scalar::u32, {b.args[0], a.args[0]});
    }
    const Value upper = with_constant(O::shl, convert(high, Scalar::u32), 16);
    return binary(O::bit_or, convert(low, Scalar::u32), upper);
  }

  Value conversion(Value old, Scalar to) {
    const Scalar from = source[old].type;
    const Value x = ir::is_half(from) ? widened(map[old], from) : map[old];
    if (!ir::is_half(to)) return convert(x, to);
    if (from == Scalar::f32 && to == Scalar::f16) {
      if (const Value native = native_arithmetic(source[old]); native != no_value) return native;
    }
    if (from == Scalar::f64) return narrowed(odd_float_of_double(x), to);
    const bool may_round_twice =
        ir::is_integer(from) && ir::size_of(from) >= 4 && to == Scalar::bf16;
    return narrowed(may_round_twice ? odd_float_of_integer(x) : convert(x, Scalar::f32), to);
  }

  const Target& target_;
};

}  // namespace

void lower_halves(ir::Module& module, const Target& target) {
  if (!module.any_operation([](const Op& op) { return ir::is_half(op.type); })) return;
  for (Function& function : module.functions) function = HalfLowerer(function, target).finish();
}

}  // namespace knap::passes
