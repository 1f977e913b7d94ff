#include "trace/references.hpp"

#include <algorithm>

namespace knap::tracing {

using Kind = Binding::Kind;

CallArguments::CallArguments(Recorder& caller, std::span<const detail::CallArgument> arguments,
                             bool by_address)
    : by_address_(by_address) {
  for (const detail::CallArgument& argument : arguments) {
    if (!argument.view) {
      bind(caller, argument.ref, argument);
      continue;
    }
    view_spaces.push_back(caller.function[caller.use(*argument.view).array].space);
    operands_.push_back({.view = argument.view});
  }
  size_t variable = 0;
  for (const Binding& each : bindings) {
    if (each.kind != Kind::variable) continue;
    if (each.is_assigned) outputs.push_back(variables_[variable]);
    ++variable;
  }
}

void CallArguments::bind_variable(ScalarRef ref, const detail::CallArgument& mode) {
  if (by_address_ && mode.is_reference && ref.trace != host_trace) {
    const auto [entry, is_new] =
        referred_.try_emplace(ref.index, bindings.size(), variables_.size());
    if (!is_new) {
      bool& is_assigned = bindings[entry->second.first].is_assigned;
      is_assigned = is_assigned || mode.assigned;
      has_aliases = has_aliases || is_assigned;
      bindings.push_back({.kind = Kind::alias, .count = entry->second.second});
      return;
    }
  }
  bindings.push_back({.is_assigned = mode.assigned});
  variables_.push_back(ref);
  operands_.push_back({.ref = ref});
}

void CallArguments::bind(Recorder& caller, ScalarRef ref, const detail::CallArgument& mode) {
  if (!by_address_ || !mode.is_reference || ref.trace == host_trace)
    return bind_variable(ref, mode);
  const ScalarState state = caller.use(ref);
  if (state.kind == ScalarState::Kind::variable) return bind_variable(ref, mode);

  if (state.kind == ScalarState::Kind::choice) {
    const Scalars& options = caller.choices[state.array];
    bindings.push_back({.kind = Kind::choice, .count = static_cast<uint32_t>(options.size())});
    operands_.push_back({.value = state.value});
    for (const ScalarRef option : options) bind(caller, option, mode);
    return;
  }
  has_elements = true;
  const ir::Op& array = caller.function[state.array];
  const ir::Op& bounds = caller.function[state.bounds];
  bindings.push_back({.kind = Kind::element,
                      .is_assigned = mode.assigned,
                      .space = array.space,
                      .array_type = array.type,
                      .count = static_cast<uint32_t>(bounds.args.size()),
                      .rank = bounds.index});
  for (const Value value : {state.array, state.value}) operands_.push_back({.value = value});
  for (const Value value : bounds.args) operands_.push_back({.value = value});
}

ir::Operands CallArguments::read(Recorder& caller) const {
  ir::Operands values;
  for (const Operand& operand : operands_) {
    if (operand.view) {
      const ViewState& view = caller.use(*operand.view);
      values.append({view.array, view.offset});
      for (const Dimension& d : view.dimensions) values.append({d.extent, d.stride});
    } else if (operand.ref) {
      const Value value = caller.read(*operand.ref);
      values.push_back(caller.convert(value, ir::stored(caller.type_of(value))));
    } else {
      values.push_back(operand.value);
    }
  }
  return values;
}

Value add_parameter(Recorder& r, ir::Parameter parameter, std::string_view suffix) {
  const auto index = static_cast<uint32_t>(r.function.parameters.size());
  parameter.name = r.kernel.module.add_text(r.parameter_name + std::string(suffix));
  parameter.word = ir::first_user_word + static_cast<int>(index);
  r.function.parameters.push_back(parameter);
  return r.add({.code = Opcode::parameter,
                .type = parameter.type,
                .space = parameter.space,
                .index = index,
                .name = parameter.name});
}

ScalarRef bind_parameter(Recorder& callee, Scalar type, const std::string& suffix) {
  Binding binding;
  if (!callee.bindings.empty()) {
    binding = callee.bindings.front();
    callee.bindings = callee.bindings.subspan(1);
  }
  if (binding.kind == Kind::alias) return callee.variable_parameters[binding.count];
  if (binding.kind == Kind::variable) {
    const Value value = add_parameter(callee, {.type = ir::stored(type)}, suffix);
    const ScalarRef ref = callee.new_variable(callee.convert(value, type));
    callee.variable_parameters.push_back(ref);
    if (binding.is_assigned) callee.outputs.push_back(ref);
    return ref;
  }

  const auto integer = [&](const char* what) {
    return add_parameter(callee, {.type = Scalar::i64}, suffix + what);
  };
  if (binding.kind == Kind::choice) {
    const Value index = integer("_index");
    Scalars options(binding.count);
    for (ScalarRef& option : options) option = bind_parameter(callee, type, suffix);
    callee.choices.push_back(std::move(options));
    return callee.new_scalar({.kind = ScalarState::Kind::choice,
                              .type = type,
                              .value = index,
                              .array = static_cast<Value>(callee.choices.size() - 1)});
  }
  const Value array = add_parameter(callee,
                                    {.role = ir::Role::array,
                                     .type = binding.array_type,
                                     .space = binding.space,
                                     .writable = binding.is_assigned},
                                    suffix);
  const Value index = integer("_index");
  ir::Op bounds{.code = Opcode::bounds, .type = Scalar::boolean, .index = binding.rank};
  while (bounds.args.size() < binding.count) bounds.args.push_back(integer("_bound"));
  return callee.new_scalar({.kind = ScalarState::Kind::element,
                            .type = type,
                            .value = index,
                            .array = array,
                            .bounds = callee.add(std::move(bounds))});
}

}  // namespace knap::tracing
