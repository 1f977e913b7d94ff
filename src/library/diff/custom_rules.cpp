// Calls of functions that have a `DerivativeRule`.
#include "library/diff/modes.hpp"
#include "trace/lambdas.hpp"

namespace knap::library::diff {
namespace {

using detail::DerivativeRule;
using detail::MathFunction;
using Types = std::vector<Scalar>;

DerivativeRule rule_of(Recorder& r, const ir::Derivative& derivative) {
  if (!derivative.has_users_rule()) return derivative.library_body->rule.value();
  const auto calling = [&r](std::optional<uint32_t> function) -> DerivativeRule::Map {
    if (!function) return {};
    return [&r, number = *function](const Scalars& arguments, const Scalars& /*results*/,
                                    const Scalars& seeds) {
      return tracing::record_call(
          r, number,
          tracing::CallArguments(r, by_value(detail::joined({arguments, seeds})), false));
    };
  };
  return {calling(derivative.users_rules[detail::jvp_rule]),
          calling(derivative.users_rules[detail::vjp_rule])};
}

/// One direction of a rule at one point. A missing one is the transpose of the other.
class RuleAt {
 public:
  RuleAt(Recorder& r, const Evaluated& at)
      : r_(r),
        at_(at),
        rule_(rule_of(r, callee_of(r, at.op).derivative)),
        is_tested_(callee_of(r, at.op).derivative.has_users_rule() &&
                   callee_of(r, at.op).derivative.tests_rules) {
    inputs_ = at.operand_types;
    inputs_.resize(std::min(inputs_.size(), rule_.inputs));
    for (const Value each : at.results) outputs_.push_back(r.type_of(each));
  }

  Values push(const Values& tangents) const {
    return apply(rule_.jvp, rule_.vjp, inputs_, outputs_, tangents);
  }
  Values pull(const Values& cotangents) const {
    return apply(rule_.vjp, rule_.jvp, outputs_, inputs_, cotangents);
  }

  /// On the check device: asserts that `found`, which is `weights` times the slope along
  /// `direction`, is near the differences on one side or the other. One of three step sizes must
  /// agree, so that neither a kink, rounding nor fast change is taken for a mistake.
  void test(const Values& direction, const Values& weights, Value found) const {
    const auto is_half = [](Scalar type) { return ir::is_half(type); };
    if (!is_tested_ || r_.kernel.target.dialect != Dialect::interpreted || found == no_value ||
        std::ranges::any_of(inputs_, is_half) || std::ranges::any_of(outputs_, is_half))
      return;
    const bool has_float =
        std::ranges::count(inputs_, Scalar::f32) + std::ranges::count(outputs_, Scalar::f32) > 0;
    const double epsilon = has_float ? 0x1p-23 : 0x1p-52;
    Var<double> size = 0, length = 0;
    for (size_t i = 0; i < inputs_.size(); ++i) {
      if (direction[i] == no_value) continue;
      length = max(length, abs(wide(direction[i])));
      size = max(size, select(wide(direction[i]) != 0, abs(wide(at_.operands[i])), 0));
    }
    const auto [here, noise] = weighted(at_.results, weights);
    Var<bool> agrees = length == 0;
    const Var<double> scale = select(size > 0, size, 1.0), coarse = std::cbrt(epsilon) / 2 * scale;
    for (const Var<double>& distance :
         {coarse, std::pow(epsilon, 0.6) * scale,
          clamp(Var<double>(std::cbrt(epsilon)), 4 * epsilon * scale, coarse)}) {
      const Var<double> step = distance / length;
      const Var<double> right = (weighted(moved(direction, step), weights).first - here) / step;
      const Var<double> left = (here - weighted(moved(direction, -step), weights).first) / step;
      const Var<double> slack = 2 * abs(right - left) +
                                (0.05 + epsilon * scale / distance) * max(abs(left), abs(right)) +
                                8 * epsilon * noise / step;
      agrees |= !(abs(wide(found) - (left + right) / 2) > slack);
    }
    r_.require(r_.read(agrees.knap_ref()),
               "the rule of this Function disagrees with its differences; mend the rule, or give "
               "it RuleCheck::none",
               {});
  }

  const Types& inputs() const { return inputs_; }
  const Types& outputs() const { return outputs_; }

 private:
  Var<double> wide(Value v) const {
    return as<double>(r_.new_variable(r_.convert(v, Scalar::f64)));
  }

  /// The sum, and that of its terms' sizes.
  std::pair<Var<double>, Var<double>> weighted(const Values& values, const Values& weights) const {
    Var<double> total = 0, size = 0;
    for (size_t i = 0; i < values.size(); ++i) {
      if (weights[i] == no_value) continue;
      const Var<double> term = wide(values[i]) * wide(weights[i]);
      total += term;
      size += abs(term);
    }
    return {total, size};
  }

  Values moved(const Values& direction, const Var<double>& step) const {
    std::vector<detail::CallArgument> arguments;
    for (size_t i = 0; i < inputs_.size(); ++i) {
      const Value x = at_.operands[i];
      arguments.push_back(
          {.ref =
               direction[i] == no_value
                   ? r_.new_variable(x)
                   : detail::copy((wide(x) + step * wide(direction[i])).knap_ref(), inputs_[i])});
    }
    return as_values(
        r_, tracing::record_call(r_, at_.op.index, tracing::CallArguments(r_, arguments, false)));
  }

  Scalars seeds_of(const Values& seeds, const Types& types) const {
    Values filled;
    for (size_t i = 0; i < types.size(); ++i)
      filled.push_back(seeds[i] == no_value ? r_.constant(types[i], 0)
                                            : r_.convert(seeds[i], types[i]));
    return as_scalars(r_, filled);
  }

  Values apply(const DerivativeRule::Map& direct, const DerivativeRule::Map& opposite,
               const Types& from, const Types& to, const Values& seeds) const {
    const ir::Location line = r_.kernel.location;
    const Scalars arguments = as_scalars(r_, at_.operands), results = as_scalars(r_, at_.results);
    Values found;
    if (direct) {
      found = as_values(r_, direct(arguments, results, seeds_of(seeds, from)));
    } else {
      const Apply linear = [&](const Scalars& x) { return opposite(arguments, results, x); };
      const Program program = capture(r_, linear, seeds_of(Values(to.size(), no_value), to));
      found =
          run_reverse(r_, program, {seeds.begin(), seeds.begin() + std::ssize(from)}).derivatives;
    }
    r_.kernel.location = line;

    // As in the table, seeds of zero give zero.
    Value is_zero = r_.constant(Scalar::boolean, 1);
    for (const Value each : std::span(seeds).first(from.size())) {
      if (each != no_value)
        is_zero = r_.compute(
            ScalarOp::bit_and,
            {is_zero, r_.compute(ScalarOp::eq, {each, r_.constant(r_.type_of(each), 0)})});
    }
    for (size_t i = 0; i < to.size(); ++i) {
      if (!ir::is_float(to[i])) found[i] = no_value;
      if (found[i] == no_value) continue;
      const Value smooth = r_.convert(found[i], derivative_type(to[i]));
      const Value exact =
          r_.compute(ScalarOp::select, {is_zero, r_.constant(r_.type_of(smooth), 0), smooth});
      found[i] = math_call(r_, MathFunction::with_slope_of, {exact, smooth});
    }
    return found;
  }

  Recorder& r_;
  const Evaluated& at_;
  const DerivativeRule rule_;
  const bool is_tested_;
  Types inputs_, outputs_;
};

/// A 1 at position `i`, if that is a float.
Values unit_vector(Recorder& r, const Types& types, size_t i) {
  Values unit(types.size(), no_value);
  if (ir::is_float(types[i])) unit[i] = r.convert(r.integer(1), derivative_type(types[i]));
  return unit;
}

}  // namespace

Values push_by_rule(Recorder& r, const Evaluated& at, const Values& tangents) {
  const RuleAt rule(r, at);
  Values pushed = rule.push(tangents);
  for (size_t i = 0; i < pushed.size(); ++i)
    rule.test(tangents, unit_vector(r, rule.outputs(), i), pushed[i]);
  return pushed;
}

Values pull_by_rule(Recorder& r, const Evaluated& at, const Values& cotangents) {
  const RuleAt rule(r, at);
  Values pulled = rule.pull(cotangents);
  for (size_t i = 0; i < pulled.size(); ++i)
    rule.test(unit_vector(r, rule.inputs(), i), cotangents, pulled[i]);
  pulled.resize(at.operands.size(), no_value);
  return pulled;
}

}  // namespace knap::library::diff
