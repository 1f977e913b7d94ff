// The calls of knap/diff.hpp.
#include "knap/detail/diff.hpp"

#include <ranges>
#include "library/diff/modes.hpp"
#include "trace/host_state.hpp"

namespace knap::library::diff {
namespace {

/// The check device must not take knap's own loops for the user's, and trace them twice.
class ProbePause {
 public:
  explicit ProbePause(Recorder& r) : r_(r), probe_(std::exchange(r.probe, nullptr)) {}
  ProbePause(const ProbePause&) = delete;
  ProbePause& operator=(const ProbePause&) = delete;
  ~ProbePause() { r_.probe = probe_; }

 private:
  Recorder& r_;
  tracing::FunctionProbe* probe_;
};

void check_not_vacuous(Recorder& r, const Program& program) {
  const ir::Function& f = program.function;
  const auto is_input = [&](Value v) {
    return f[v].code == Opcode::parameter && f[v].index < program.inputs;
  };
  const auto is_float = [&](Value v) { return ir::is_float(f[v].type); };
  if (std::ranges::none_of(std::span(f.parameters).first(program.inputs), ir::is_float,
                           &ir::Parameter::type))
    r.fail(
        "this differentiates by a value that has no floats; write cast<float>(v), or 1.0f for 1");
  if (std::ranges::none_of(program.outputs(), is_float))
    r.fail("the function that is differentiated returns no floats");
  const bool is_used = std::ranges::any_of(program.results, is_input) ||
                       std::ranges::any_of(f.ops, [&](const Op& op) {
                         return std::ranges::any_of(op.args, is_input);
                       });
  // The check device also traces a lambda with its branches left out.
  if (!is_used && (r.kernel.probe == nullptr || r.kernel.probe->experiment == nullptr))
    r.fail(
        "the function that is differentiated does not use its argument; a variable that it "
        "captures is held constant");
}

detail::Differentiated differentiate(Mode mode, const Apply& f, const Scalars& arguments,
                                     const Scalars& given) {
  Recorder& r = Recorder::current();
  const ir::Location line = r.kernel.location;
  Values seeds = as_values(r, given);
  for (Value& each : seeds)
    each = ir::is_float(r.type_of(each)) ? r.convert(each, derivative_type(r.type_of(each)))
                                         : no_value;
  const Program program = capture(r, f, arguments);
  r.kernel.location = line;
  check_not_vacuous(r, program);
  const ProbePause pause(r);
  auto [results, derivatives] =
      (mode == Mode::forward ? run_forward : run_reverse)(r, program, seeds);
  r.kernel.location = line;
  for (const Value slot : program.assigned | std::views::reverse) {
    r.add({.code = Opcode::set, .args = {slot, results.back()}});
    results.pop_back();
  }
  for (size_t i = 0; i < derivatives.size(); ++i) {
    const Scalar type = r.type_of(mode == Mode::forward ? results[i] : program.arguments[i]);
    derivatives[i] =
        derivatives[i] == no_value ? r.constant(type, 0) : r.convert(derivatives[i], type);
  }
  return {as_scalars(r, results), as_scalars(r, derivatives)};
}

/// A math function of floats of any size.
ScalarRef in_own_type(detail::MathFunction which, Scalars arguments) {
  const Scalar type = type_of(arguments[0]);
  for (ScalarRef& each : arguments) each = detail::copy(each, derivative_type(type));
  return detail::copy(detail::call_math(which, derivative_type(type), arguments)[0], type);
}

}  // namespace
}  // namespace knap::library::diff

namespace knap::detail {

using namespace library::diff;

Differentiated push_forward(const Apply& f, const Scalars& arguments, const Scalars& tangents) {
  return differentiate(Mode::forward, f, arguments, tangents);
}

Differentiated pull_back(const Apply& f, const Scalars& arguments, const Scalars& cotangents) {
  return differentiate(Mode::reverse, f, arguments, cotangents);
}

Scalars detached(const Scalars& value) {
  Scalars same = copy(value);
  for (ScalarRef& each : same) {
    if (ir::is_float(library::type_of(each))) each = in_own_type(MathFunction::detach, {each});
  }
  return same;
}

ScalarRef with_slope_of(ScalarRef exact, ScalarRef smooth) {
  return in_own_type(MathFunction::with_slope_of, {exact, smooth});
}

}  // namespace knap::detail
