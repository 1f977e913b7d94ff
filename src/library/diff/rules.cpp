// The table of partial derivatives, which both modes read. Its switches have no default, so a new
// operation or math function does not compile until it has a row. A rule can be differentiated in
// turn, so none takes an absolute value where its function is smooth.
#include "library/diff/rules.hpp"

#include <numbers>

#include "ir/evaluate.hpp"

namespace knap::library::diff {
namespace {

using detail::MathFunction;

/// How an operand's derivative becomes its share of the result's, and the other way round.
struct Partial {
  enum class Kind : uint8_t { zero, one, minus_one, times, where, unless, times_two_to };

  Kind kind = Kind::zero;
  Value by = no_value;
};
using Partials = std::vector<Partial>;

constexpr Partial no_slope{}, unit_slope{Partial::Kind::one},
    opposite_slope{Partial::Kind::minus_one};

/// The derivative of `lgamma`: by reflection, then ten steps of its recurrence, then its asymptotic
/// series.
template <class T>
Var<T> digamma(const Var<T>& given) {
  constexpr T pi = std::numbers::pi_v<T>;
  const Var<bool> is_reflected = given < 0;
  const Var<T> x = select(is_reflected, 1 - given, given);
  Var<T> steps = 0;
  for (int k = 9; k >= 0; --k) steps += 1 / (x + static_cast<T>(k));
  const Var<T> far = x + 10, w = 1 / (far * far);
  Var<T> series = 0;
  for (const double term :
       {1.0 / 12, -691.0 / 32760, 1.0 / 132, -1.0 / 240, 1.0 / 252, -1.0 / 120, 1.0 / 12})
    series = (series + static_cast<T>(term)) * w;
  const Var<T> positive = log(far) - T{0.5} / far - series - steps;
  const Var<T> angle = pi * (given - rint(given));
  return select(is_reflected, positive - pi * cos(angle) / sin(angle), positive);
}

template <class T>
class RuleTable {
 public:
  RuleTable(Recorder& r, const Evaluated& at) : r_(r), at_(at) {}

  Partials of(ScalarOp operation) const {
    switch (operation) {
      case ScalarOp::add: return {unit_slope, unit_slope};
      case ScalarOp::sub: return {unit_slope, opposite_slope};
      case ScalarOp::neg: return {opposite_slope};
      case ScalarOp::convert: return {unit_slope};
      case ScalarOp::mul: return {by_operand(1), by_operand(0)};
      case ScalarOp::fma: return {by_operand(1), by_operand(0), unit_slope};
      case ScalarOp::div: return {times(1 / y()), times(-result() / y())};
      case ScalarOp::sqrt: return {times(T{0.5} / positive_zero(result()))};
      case ScalarOp::abs: return {times(sign(x()))};
      case ScalarOp::min:
      case ScalarOp::max: return either(r_.read((result() == x()).knap_ref()), {});
      case ScalarOp::select: return either(at_.operands[0], {no_slope});
      // These are steps, or work on integers.
      case ScalarOp::floor:
      case ScalarOp::ceil:
      case ScalarOp::trunc:
      case ScalarOp::rint:
      case ScalarOp::rem:
      case ScalarOp::bit_and:
      case ScalarOp::bit_or:
      case ScalarOp::bit_xor:
      case ScalarOp::bit_not:
      case ScalarOp::bit_cast:
      case ScalarOp::shl:
      case ScalarOp::shr:
      case ScalarOp::eq:
      case ScalarOp::ne:
      case ScalarOp::lt:
      case ScalarOp::le:
      case ScalarOp::gt:
      case ScalarOp::ge:
      case ScalarOp::popcount:
      case ScalarOp::countl_zero:
      case ScalarOp::countr_zero: break;
    }
    return Partials(at_.operands.size());
  }

  Partials of(MathFunction function) const {
    using F = MathFunction;
    using namespace std::numbers;
    const Var<T> x = this->x(), z = result();
    switch (function) {
      case F::exp: return {times(z)};
      case F::exp2: return {times(z * ln2_v<T>)};
      case F::expm1: return {times(exp(x))};
      case F::log: return {times(1 / positive_zero(x))};
      case F::log2: return {times(log2e_v<T> / positive_zero(x))};
      case F::log10: return {times(log10e_v<T> / positive_zero(x))};
      case F::log1p: return {times(1 / (1 + x))};
      case F::sin: return {times(cos(x))};
      case F::cos: return {times(-sin(x))};
      case F::tan: return {times(1 + z * z)};
      case F::asin: return {times(rsqrt((1 - x) * (1 + x)))};
      case F::acos: return {times(-rsqrt((1 - x) * (1 + x)))};
      case F::atan: return {times(1 / (1 + x * x))};
      case F::sinh: return {times(cosh(x))};
      case F::cosh: return {times(sinh(x))};
      case F::tanh: {  // 1 - z * z would lose its digits as z nears 1
        const Var<T> e = exp(select(x > 0, -2 * x, 2 * x));
        return {times(4 * e / ((1 + e) * (1 + e)))};
      }
      case F::asinh: return {times(1 / hypot(x, T{1}))};
      case F::acosh: return {times(rsqrt(x - 1) * rsqrt(x + 1))};
      case F::atanh: return {times(1 / ((1 - x) * (1 + x)))};
      case F::erf: return {times(2 * inv_sqrtpi_v<T> * exp(-x * x))};
      case F::erfc: return {times(-2 * inv_sqrtpi_v<T> * exp(-x * x))};
      case F::lgamma: return {times(digamma(x))};
      case F::tgamma: return {times(strong(z, digamma(x)))};
      case F::cbrt: return {times(1 / (3 * z * z))};
      case F::rsqrt: return {times(T{-0.5} * z * z * z)};
      case F::pow: return {times(strong(y(), pow(x, y() - 1))), times(strong(z, log(x)))};
      case F::atan2: {
        const Var<T> size = hypot(x, y());
        return {times(over(y(), size, size)), times(over(-x, size, size))};
      }
      case F::hypot: return {times(over(x, z, 1)), times(over(y(), z, 1))};
      case F::fmod:
      case F::remainder: return {unit_slope, times(-rint((x - z) / y()))};
      case F::copysign: return {times(sign(x) * sign(z)), no_slope};
      case F::frexp:
        return {{Partial::Kind::times_two_to, r_.compute(ScalarOp::neg, {at_.results[1]})}};
      case F::ldexp: return {{Partial::Kind::times_two_to, at_.operands[1]}, no_slope};
      case F::normal_quantile: return {times(-exp(z * z / 2) / (sqrt2_v<T> * inv_sqrtpi_v<T>))};
      case F::with_slope_of: return {no_slope, unit_slope};
      case F::strong_product: return {by_operand(1), by_operand(0)};
      case F::round:
      case F::detach: break;
    }
    return {no_slope};
  }

 private:
  Var<T> variable(Value v) const { return as<T>(r_.new_variable(v)); }
  Var<T> x() const { return variable(at_.operands[0]); }
  Var<T> y() const { return variable(at_.operands[1]); }
  Var<T> result() const { return variable(at_.results[0]); }

  Partial times(const Var<T>& factor) const {
    return {Partial::Kind::times, r_.read(factor.knap_ref())};
  }
  Partial by_operand(size_t i) const { return {Partial::Kind::times, at_.operands[i]}; }
  static Partials either(Value takes_first, Partials before) {
    before.insert(before.end(),
                  {{Partial::Kind::where, takes_first}, {Partial::Kind::unless, takes_first}});
    return before;
  }

  Var<T> strong(const Var<T>& a, const Var<T>& b) const {
    return variable(math_call(r_, MathFunction::strong_product,
                              {r_.read(a.knap_ref()), r_.read(b.knap_ref())}));
  }
  static Var<T> sign(const Var<T>& a) { return select(a > 0, T{1}, select(a < 0, T{-1}, T{0})); }
  /// At the end of a domain that starts at 0, the slope is the one from inside.
  static Var<T> positive_zero(const Var<T>& a) { return a + T{0}; }
  static Var<T> over(const Var<T>& a, const Var<T>& size, const Var<T>& again) {
    return select(size == 0, 0, a / size / again);
  }

  Recorder& r_;
  const Evaluated& at_;
};

Partials partials_of(Recorder& r, const Evaluated& at) {
  const auto look_up = [&](const auto& table) {
    if (at.op.code == Opcode::call) return table.of(callee_of(r, at.op).builtin.value());
    return table.of(at.op.operation);
  };
  const Scalar type = at.op.code == Opcode::call ? at.operand_types[0] : at.op.type;
  return type == Scalar::f64 ? look_up(RuleTable<double>(r, at)) : look_up(RuleTable<float>(r, at));
}

bool is_plain_constant(const Recorder& r, Value v) {
  const Op& op = r.function[v];
  return op.code == Opcode::constant && std::isnormal(std::bit_cast<double>(ir::evaluate(
                                            ScalarOp::convert, op.type, Scalar::f64, op.bits)));
}

Value share_of(Recorder& r, const Evaluated& at, const Partial& partial, Value derivative) {
  if (derivative == no_value) return no_value;
  const Scalar type = r.type_of(derivative);
  switch (partial.kind) {
    case Partial::Kind::zero: break;
    case Partial::Kind::one: return derivative;
    case Partial::Kind::minus_one: return r.compute(ScalarOp::neg, {derivative});
    case Partial::Kind::where:
      return r.compute(ScalarOp::select, {partial.by, derivative, r.constant(type, 0)});
    case Partial::Kind::unless:
      return r.compute(ScalarOp::select, {partial.by, r.constant(type, 0), derivative});
    case Partial::Kind::times_two_to:
      return math_call(r, MathFunction::ldexp, {derivative, partial.by});
    case Partial::Kind::times:
      if (!at.has_strong_zeros || is_plain_constant(r, partial.by) ||
          is_plain_constant(r, derivative))
        return r.compute(ScalarOp::mul, {derivative, partial.by});
      return math_call(r, MathFunction::strong_product, {derivative, partial.by});
  }
  return no_value;
}

}  // namespace

bool has_slope(const Recorder& r, const ir::Function& function, const Op& op, size_t i) {
  using enum ScalarOp;
  if (op.code == Opcode::shuffle) return i == 0;
  if (is_join(op)) return i == 1;
  if (op.code == Opcode::call) {
    const ir::Function& body = callee_of(r, op);
    if (const auto& own = body.derivative.library_body; own != nullptr && own->rule)
      return i < own->rule->inputs;
    if (body.builtin == MathFunction::with_slope_of) return i == 1;
    if (body.builtin == MathFunction::copysign) return i == 0;
    return body.builtin != MathFunction::round && body.builtin != MathFunction::detach;
  }
  if (op.is(convert)) return ir::is_float(op.type) || !ir::is_float(function[op.args[0]].type);
  return !op.is(floor) && !op.is(ceil) && !op.is(trunc) && !op.is(rint);
}

bool is_linear(const Op& op) {
  using enum ScalarOp;
  return op.is(add) || op.is(sub) || op.is(neg) || op.is(convert) || op.is(select);
}

Values push_through(Recorder& r, const Evaluated& at, const Values& tangents) {
  if (has_own_rule(r, at.op)) return push_by_rule(r, at, tangents);
  const Partials partials = partials_of(r, at);
  Values results(at.results.size(), no_value);
  for (size_t i = 0; i < partials.size(); ++i)
    results[0] = sum_of(r, results[0], share_of(r, at, partials[i], tangents[i]));
  if (results[0] != no_value && at.op.code == Opcode::compute)
    results[0] = r.convert(results[0], derivative_type(at.op.type));
  return results;
}

Values pull_through(Recorder& r, const Evaluated& at, const Values& cotangents,
                    const std::vector<bool>& wanted) {
  if (has_own_rule(r, at.op)) return pull_by_rule(r, at, cotangents);
  const Partials partials = partials_of(r, at);
  Values shares(at.operands.size(), no_value);
  for (size_t i = 0; i < partials.size(); ++i) {
    if (wanted[i]) shares[i] = share_of(r, at, partials[i], cotangents[0]);
    if (shares[i] != no_value)
      shares[i] = r.convert(shares[i], derivative_type(at.operand_types[i]));
  }
  return shares;
}

Value sum_of(Recorder& r, Value a, Value b) {
  return a == no_value ? b : b == no_value ? a : r.compute(ScalarOp::add, {a, b});
}

Value math_call(Recorder& r, MathFunction which, const Values& arguments) {
  return r.read(detail::call_math(which, r.type_of(arguments[0]), as_scalars(r, arguments))[0]);
}

Scalars as_scalars(Recorder& r, const Values& values) {
  Scalars scalars;
  for (const Value each : values) scalars.push_back(r.new_variable(each));
  return scalars;
}

Values as_values(Recorder& r, const Scalars& scalars) {
  Values values;
  for (const ScalarRef each : scalars) values.push_back(r.read(each));
  return values;
}

}  // namespace knap::library::diff
