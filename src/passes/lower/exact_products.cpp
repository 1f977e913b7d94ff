// The method is Boldo and Melquiond's, "Emulation of a FMA and correctly rounded sums": the product
// and the sum are kept as pairs, and the low parts are added with rounding to odd.
#include "passes/lower/exact_products.hpp"

namespace knap::passes {

namespace {

class ExactArithmetic {
 public:
  /// A number as the sum of two floats.
  struct Pair {
    Value high;
    Value low;
  };

  ExactArithmetic(Builder& builder, Scalar type)
      : b_(builder),
        type_(type),
        word_(ir::unsigned_of_size(ir::size_of(type))),
        digits_(type == Scalar::f32 ? 24 : 53),
        bias_(type == Scalar::f32 ? 127 : 1023) {}

  Value plus(Value x, Value y) const { return b_.binary(O::add, x, y); }
  Value minus(Value x, Value y) const { return b_.binary(O::sub, x, y); }
  Value times(Value x, Value y) const { return b_.binary(O::mul, x, y); }

  /// Dekker's product.
  Pair two_product(Value x, Value y) const {
    const Pair a = split(x);
    const Pair b = split(y);
    const Value high = times(x, y);
    Value low = minus(times(a.high, b.high), high);
    for (const auto& [p, q] : {Pair{a.high, b.low}, Pair{a.low, b.high}, Pair{a.low, b.low}})
      low = plus(low, times(p, q));
    return {high, low};
  }

  // Works on the mantissas alone, so that nothing can overflow or underflow.
  Value fma(Value a, Value b, Value c) const {
    const Value power = b_.with_constant(O::sub, plus(exponent(a), exponent(b)), 2 * bias_);
    const Value excess = minus(b_.with_constant(O::sub, exponent(c), bias_), power);
    const Value lowest = b_.integer(Scalar::i32, -2 * digits_ - 4);
    const Value zero = b_.integer(Scalar::i32, 0);
    const Value addend = with_power(c, b_.select(b_.binary(O::lt, excess, lowest), lowest, excess));
    const Pair exact = two_product(with_power(a, zero), with_power(b, zero));
    const Pair main = two_sum(addend, exact.high);
    const Value rounded = plus(main.high, rounded_to_odd(two_sum(main.low, exact.low)));
    const Value half = b_.with_constant(O::shr, power, 1);
    const Value one = b_.constant(type_, static_cast<uint64_t>(bias_) << (digits_ - 1));
    const Value scaled =
        times(times(rounded, with_power(one, half)), with_power(one, minus(power, half)));

    const Value has_product = both(is_normal(a), is_normal(b));
    const Value is_regular =
        both(both(has_product, is_normal(c)), b_.with_constant(O::le, excess, digits_ + 4));
    const Value plain = times(a, b);
    const Value is_c_zero = b_.binary(O::eq, c, b_.constant(type_, 0));
    const Value is_c_special = b_.with_constant(O::gt, exponent(c), 2 * bias_);
    const Value other = b_.select(both(has_product, is_c_zero), plain,
                                  b_.select(both(has_product, is_c_special), c, plus(plain, c)));
    return b_.select(is_regular, scaled, other);
  }

 private:
  using O = ScalarOp;

  Value both(Value x, Value y) const { return b_.binary(O::bit_and, x, y); }
  Value bits(Value x) const { return b_.bit_cast(x, word_); }

  /// The biased exponent.
  Value exponent(Value x) const {
    const Value field = b_.convert(b_.with_constant(O::shr, bits(x), digits_ - 1), Scalar::i32);
    return b_.with_constant(O::bit_and, field, 2 * bias_ + 1);
  }

  Value is_normal(Value x) const {
    const Value is_finite = b_.with_constant(O::le, exponent(x), 2 * bias_);
    return both(is_finite, b_.with_constant(O::gt, exponent(x), 0));
  }

  /// The sign and the mantissa of `x`, times `2^power`.
  Value with_power(Value x, Value power) const {
    const Value rest = b_.with_constant(O::bit_and, bits(x), ~((2 * bias_ + 1) << (digits_ - 1)));
    const Value field = b_.convert(b_.with_constant(O::add, power, bias_), word_);
    return b_.bit_cast(b_.binary(O::bit_or, rest, b_.with_constant(O::shl, field, digits_ - 1)),
                       type_);
  }

  /// Splits `x` into high and low halves, such that the product of any two halves is exact.
  Pair split(Value x) const {
    const int64_t unit = int64_t{1} << (digits_ + 1) / 2;
    const Value raised = b_.with_constant(O::add, bits(x), unit / 2);
    const Value high = b_.bit_cast(b_.with_constant(O::bit_and, raised, -unit), type_);
    return {high, minus(x, high)};
  }

  /// Knuth's two-sum.
  Pair two_sum(Value x, Value y) const {
    const Value high = plus(x, y);
    const Value of_y = minus(high, x);
    const Value lost_of_x = minus(x, minus(high, of_y));
    return {high, plus(lost_of_x, minus(y, of_y))};
  }

  Value rounded_to_odd(Pair x) const {
    const Value signs = b_.binary(O::bit_xor, bits(x.high), bits(x.low));
    const Value went_up = b_.with_constant(O::shr, signs, ir::bits_of(type_) - 1);
    const Value odd = b_.with_constant(O::bit_or, minus(bits(x.high), went_up), 1);
    const Value is_exact = b_.binary(O::eq, x.low, b_.constant(type_, 0));
    return b_.select(is_exact, x.high, b_.bit_cast(odd, type_));
  }

  Builder& b_;
  Scalar type_;
  Scalar word_;
  int64_t digits_;
  int64_t bias_;
};

}  // namespace

Value emulated_fma(Builder& builder, Value a, Value b, Value c) {
  return ExactArithmetic(builder, builder.type_of(a)).fma(a, b, c);
}

Value emulated_residual(Builder& builder, Value x, Value a, Value b) {
  const ExactArithmetic exact(builder, builder.type_of(x));
  const auto [high, low] = exact.two_product(a, b);
  return exact.minus(exact.minus(x, high), low);
}

}  // namespace knap::passes
