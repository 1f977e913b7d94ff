// The parameters of kernels and functions, calls and returns.
#include <algorithm>

#include "knap/function.hpp"
#include "trace/argument_promotion.hpp"
#include "trace/lambdas.hpp"
#include "trace/recorder.hpp"
#include "trace/references.hpp"
#include "trace/views.hpp"

namespace knap::detail {

using ir::Opcode;
using ir::Role;
using ir::Value;
using tracing::add_parameter;
using tracing::Recorder;

void begin_parameter(int position) {
  Recorder& r = Recorder::current();
  const std::vector<std::string>& names = r.kernel.definition.options.parameter_names;
  const bool is_named = r.body == nullptr && position < std::ssize(names);
  r.parameter_name =
      is_named ? names[static_cast<size_t>(position)] : fmt::format("arg{}", position);
}

Scalars value_parameter(const Layout& layout) {
  Recorder& r = Recorder::current();
  Scalars scalars;
  scalars.reserve(layout.fields.size());
  for (const Field& field : layout.fields) {
    scalars.push_back(tracing::bind_parameter(
        r, field.type, layout.fields.size() > 1 ? fmt::format("_{}", scalars.size()) : ""));
  }
  return scalars;
}

// A view's parameters are declared in the order in which call() and a launch pass them.
ViewId view_parameter(const Layout& layout, int rank, bool writable) {
  Recorder& r = Recorder::current();
  Space space = Space::global;
  if (r.body != nullptr) {
    space = r.view_spaces.front();
    r.view_spaces = r.view_spaces.subspan(1);
  }
  const Value array = add_parameter(r, {.role = Role::array,
                                        .type = tracing::array_type(layout),
                                        .space = space,
                                        .writable = writable});
  const Value offset =
      r.body == nullptr ? r.integer(0)
                        : add_parameter(r, {.role = Role::offset, .type = Scalar::i64}, "_offset");
  std::vector<tracing::Dimension> dimensions;
  for (int d = 0; d < rank; ++d) {
    const Value extent = add_parameter(r, {.role = Role::extent, .type = Scalar::i64},
                                       rank == 1 ? "_size" : fmt::format("_extent{}", d));
    const Role role = d == rank - 1 ? Role::last_stride : Role::outer_stride;
    const Value stride =
        add_parameter(r, {.role = role, .type = Scalar::i64, .element_size = layout.size},
                      rank == 1 ? "_stride" : fmt::format("_stride{}", d));
    dimensions.push_back({extent, stride});
  }
  return r.new_view({array, &layout, offset, std::move(dimensions)});
}

void begin_function_body() {
  Recorder& r = Recorder::current();
  r.is_making_parameters = false;
  if (r.body->result != nullptr) {
    for (const Field& field : r.body->result->fields) r.function.results.push_back(field.type);
  }
  for (const ScalarRef output : r.outputs) r.function.results.push_back(r.use(output).type);
}

void check_views_kept(std::span<const CallArgument> before, std::span<const CallArgument> after) {
  const auto is_kept = [](const CallArgument& a, const CallArgument& b) {
    return !a.assigned || a.view.value_or(ViewId{}).index == b.view.value_or(ViewId{}).index;
  };
  if (std::ranges::equal(before, after, is_kept)) return;
  const Recorder& r = Recorder::current();
  r.fail(
      "the Function {:?} assigns to a View& parameter, which cannot change the caller's; take the "
      "View by value, or keep an offset in a Var",
      r.body->name);
}

void record_return(const Scalars& values) {
  Recorder& r = Recorder::current();
  if (r.body == nullptr && !values.empty())
    r.fail("a kernel returns nothing; call return_() with no value");
  const size_t expected = r.function.results.size() - r.outputs.size();
  if (r.body != nullptr && values.size() != expected) {
    r.fail("return_ must be given a value of the type that the lambda of {:?} returns{}",
           r.body->name,
           expected == 0 ? ", which is void; end the lambda with a C++ return of a value" : "");
  }
  ir::Operands results;
  for (const ScalarRef ref : values) {
    const Value value = r.read(ref);
    const Scalar type = r.function.results[results.size()];
    if (ir::is_float(r.type_of(value)) && !ir::is_float(type)) {
      r.fail("a float does not become an integer by itself; write return_(cast<T>(v))");
    }
    results.push_back(r.convert(value, type));
  }
  for (const ScalarRef output : r.outputs) results.push_back(r.read(output));
  r.add({.code = Opcode::return_, .args = std::move(results)});
}

SharedFunction with_users_rule(FunctionBody body, RuleDirection direction, SharedFunction rule,
                               bool is_tested) {
  body.users_rules[direction] = std::move(rule);
  body.tests_rules = body.tests_rules && is_tested;
  return std::make_shared<const FunctionBody>(std::move(body));
}

Scalars call(const SharedFunction& function, std::span<const CallArgument> arguments) {
  Recorder& r = Recorder::current();
  const bool only_computes = function->origin != Origin::user;
  const auto traced_for = [&](const tracing::CallArguments& each) {
    return tracing::trace_function(r, function, each.view_spaces, each.bindings);
  };
  // A rule takes values.
  const bool has_rule =
      function->rule || function->users_rules[jvp_rule] || function->users_rules[vjp_rule];
  const tracing::CallArguments by_address(r, arguments, !has_rule);
  if (by_address.has_elements || by_address.has_aliases) {
    const uint32_t number = traced_for(by_address);
    // The check device would report copying in a write-only element as an uninitialised read.
    if (by_address.has_aliases || r.kernel.target.dialect == Dialect::interpreted ||
        !tracing::can_promote_elements(r.kernel.module, r.kernel.module.functions[number]))
      return tracing::record_call(r, number, by_address, only_computes);
  }
  const tracing::CallArguments copied(r, arguments, false);
  return tracing::record_call(r, traced_for(copied), copied, only_computes);
}

}  // namespace knap::detail

uint32_t knap::tracing::trace_function(Recorder& caller, const detail::SharedFunction& body,
                                       const std::vector<Space>& spaces, const Bindings& bindings) {
  KernelTrace& kernel = caller.kernel;
  const auto entry = kernel.functions.try_emplace({body, spaces, bindings}).first;
  if (const std::optional<uint32_t> traced = entry->second) return *traced;
  if (caller.is_within(*body))
    caller.fail("the Function {:?} calls itself; use a loop and a Local stack", body->name);

  const ir::Location call_site = kernel.location;
  Recorder callee(kernel, body->name);
  callee.body = body.get();
  callee.view_spaces = spaces;
  callee.bindings = bindings;
  callee.is_making_parameters = true;
  callee.function.always_inline = body->origin == detail::Origin::library_inlined;
  callee.function.builtin = body->builtin;
  const bool is_deferred = kernel.lambda != nullptr && body->origin != detail::Origin::user;
  is_deferred ? detail::begin_function_body() : body->trace();
  const auto number = static_cast<uint32_t>(kernel.module.functions.size());
  if (is_deferred) kernel.lambda->deferred[number] = {body, call_site};
  kernel.module.functions.push_back(callee.finish());
  entry->second = number;
  // A tape needs a user's rules when whatever they capture may be gone, so they are traced now.
  ir::Derivative derivative{
      body->origin != detail::Origin::user ? body : nullptr, {}, body->tests_rules};
  for (const size_t direction : {detail::jvp_rule, detail::vjp_rule}) {
    if (const detail::SharedFunction& rule = body->users_rules[direction])
      derivative.users_rules[direction] = trace_function(callee, rule, {}, {});
  }
  kernel.module.functions[number].derivative = std::move(derivative);
  kernel.location = call_site;
  return number;
}

knap::detail::Scalars knap::tracing::record_call(Recorder& r, uint32_t function,
                                                 const CallArguments& arguments,
                                                 bool only_computes) {
  const Value called = r.add(
      {.code = Opcode::call, .pure = only_computes, .index = function, .args = arguments.read(r)});

  const std::vector<Scalar>& types = r.kernel.module.functions[function].results;
  uint32_t taken = 0;
  const auto next_result = [&] {
    const uint32_t index = taken++;
    return r.add({.code = Opcode::result, .type = types[index], .index = index, .args = {called}});
  };
  Scalars results(types.size() - arguments.outputs.size());
  for (ScalarRef& result : results) result = r.new_variable(next_result());
  for (const ScalarRef output : arguments.outputs) r.write(output, next_result());
  return results;
}
