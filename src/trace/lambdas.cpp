#include "trace/lambdas.hpp"

#include <atomic>
#include <cstring>

#include "ir/effects.hpp"
#include "platform/float_environment.hpp"
#include "trace/host_state.hpp"
#include "trace/tables.hpp"

namespace knap::tracing {
namespace {

constexpr uint32_t type_bits = 4;  // a param's index packs its serial number and its type

Lambda& lambda_of(const Recorder& r, std::string_view what, std::string_view instead) {
  if (r.lambda != nullptr) return *r.lambda;
  r.fail("only the lambda of an array call can use {}; give a Kernel or a Function {} parameter",
         what, instead);
}

/// Each use reads the parameter again, because the branch of the previous use may have closed.
Value read_parameter(Recorder& r, uint32_t index) {
  const ir::Parameter& p = r.function.parameters[index];
  return r.add({.code = Opcode::parameter, .type = p.type, .space = p.space, .index = index});
}

void inspect(Lambda& lambda) {
  ir::Function& function = lambda.module.kernel();
  constexpr Value longest_to_inline = 400;
  function.always_inline = function.size() <= longest_to_inline;
  lambda.is_speculatable = std::ranges::all_of(function.ops, [](const ir::Op& op) {
    return op.category() == ir::Category::value || op.code == Opcode::return_ ||
           (op.code == Opcode::call && op.pure);
  });
  lambda.has_effect = has_effect(lambda.module, function);
  constexpr int64_t usual_call = 100;
  lambda.cost =
      function.size() + usual_call * std::ranges::count(function.ops, Opcode::call, &ir::Op::code);
  for (const ir::Op& op : function.ops) {
    ir::for_each_effect(function, op, [&](ir::Effect effect) {
      if (effect.array == no_value || effect.kind == ir::Effect::Kind::read) return;
      const ir::Op& array = function[effect.array];
      for (Capture& each : lambda.captures) {
        if (array.code == Opcode::parameter && array.index == each.first_parameter)
          each.is_written = true;
      }
    });
  }
  for (const Capture& each : lambda.captures) {
    if (each.layout != nullptr)
      function.parameters[each.first_parameter].writable = each.is_written;
  }
  for (const ir::Function& each : lambda.module.functions) {
    for (const ir::Op& op : each.ops) {
      if (op.code != Opcode::launch_id && op.code != Opcode::launch_count) continue;
      ir::fail(
          op.location,
          "the lambda of an array call has no item_id; use generate, or pass iota as an array");
    }
  }
}

/// Adds the lambda's functions to the kernel's module, and returns the index of the last.
uint32_t import(Recorder& r, const Lambda& lambda) {
  ir::Module& to = r.kernel.module;
  const ir::Module& from = lambda.module;
  const auto first_text = static_cast<ir::Text>(to.texts.size());
  const auto move_text = [&](ir::Text& text) { text = text == 0 ? 0 : first_text + text; };
  to.texts.insert(to.texts.end(), from.texts.begin(), from.texts.end());
  for (const ir::Text text : from.declarations) {
    const auto same = [&](ir::Text declared) { return to.texts[declared] == from.texts[text]; };
    if (std::ranges::none_of(to.declarations, same)) to.declarations.push_back(first_text + text);
  }
  std::vector<uint32_t> numbers;
  for (ir::Function function : from.functions) {
    if (const auto own = lambda.deferred.find(numbers.size()); own != lambda.deferred.end()) {
      const Location outer = std::exchange(r.kernel.location, own->second.second);
      numbers.push_back(trace_function(r, own->second.first, {}, {}));
      r.kernel.location = outer;
      continue;
    }
    move_text(function.name);
    for (ir::Parameter& p : function.parameters) move_text(p.name);
    for (ir::Op& op : function.ops) {
      move_text(op.name);
      if (info_of(op.code).immediate == ir::Immediate::function) op.index = numbers[op.index];
      if (op.code == Opcode::lookup) {
        op.index = table_text(r, from.texts[op.index]);
      } else if (info_of(op.code).immediate == ir::Immediate::text) {
        move_text(op.index);
      }
    }
    numbers.push_back(static_cast<uint32_t>(to.functions.size()));
    to.functions.push_back(std::move(function));
  }
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (!from.functions[i].derivative.has_users_rule()) continue;
    for (std::optional<uint32_t>& rule : to.functions[numbers[i]].derivative.users_rules) {
      if (rule) rule = numbers[*rule];
    }
  }
  return numbers.back();
}

std::shared_ptr<Lambda> record_lambda(const Target& target,
                                      std::span<const detail::Layout* const> parameters,
                                      const detail::Layout& result, const detail::Apply& apply,
                                      Location here, TraceProbe* probe) {
  auto lambda = std::make_shared<Lambda>();
  const Definition definition{"lambda", {}, {}, here};
  const detail::FunctionBody body{definition.name, &result, {}};
  KernelTrace kernel{.definition = definition,
                     .target = target,
                     .location = here,
                     .lambda = lambda.get(),
                     .probe = probe};
  Recorder r(kernel, definition.name);
  r.body = &body;
  r.lambda = lambda.get();
  constexpr size_t usual_size = 32;
  r.function.ops.reserve(usual_size);
  r.scalars.reserve(usual_size);
  for (const detail::Field& field : result.fields) r.function.results.push_back(field.type);
  Scalars arguments;
  for (const detail::Layout* layout : parameters)
    std::ranges::copy(detail::value_parameter(*layout), std::back_inserter(arguments));
  detail::record_return(apply(arguments));
  kernel.module.functions.push_back(r.finish());
  kernel.module.location = here;
  lambda->module = std::move(kernel.module);
  return lambda;
}

}  // namespace

std::shared_ptr<const Lambda> trace_lambda(const Target& target,
                                           std::span<const detail::Layout* const> parameters,
                                           const detail::Layout& result, const detail::Apply& apply,
                                           Location here) {
  const platform::DefaultFloatEnvironment defaults;
  const auto record = [&](TraceProbe* probe) {
    return record_lambda(target, parameters, result, apply, here, probe);
  };
  std::optional<TraceProbe> first;
  if (target.dialect == Dialect::interpreted) first.emplace();
  const std::shared_ptr<Lambda> lambda = record(first ? &*first : nullptr);
  if (first) check_host_state(*first, [&](TraceProbe& probe) { record(&probe); }, "lambda");
  inspect(*lambda);
  lambda->hash = ir::hash(lambda->module);
  return lambda;
}

Scalars call_lambda(const Lambda& lambda, const Scalars& arguments,
                    std::span<const detail::CallArgument> captures) {
  Recorder& r = Recorder::current();
  const auto [entry, is_new] = r.kernel.imported.try_emplace(&lambda);
  if (is_new) entry->second = import(r, lambda);
  std::vector<detail::CallArgument> passed;
  for (const ScalarRef ref : arguments) passed.push_back({.ref = ref});
  passed.insert(passed.end(), captures.begin(), captures.end());
  return record_call(r, entry->second, CallArguments(r, passed, false));
}

bool has_effect(const ir::Module& module, const ir::Function& function, Value first) {
  std::vector<bool> of_callees;
  const auto any_in = [&](const ir::Function& each, Value from) {
    return std::any_of(each.ops.begin() + from, each.ops.end(), [&](const ir::Op& op) -> bool {
      if (op.code == Opcode::call) return of_callees[op.index];
      if (op.code == Opcode::assertion) return false;  // repeating an assertion is harmless
      return ir::any_effect(each, op, [&](ir::Effect effect) {
        using enum ir::Effect::Kind;
        return effect.kind == write ? each[effect.array].space != Space::local
                                    : effect.kind == report || effect.kind == anything;
      });
    });
  };
  for (const ir::Function& each : module.functions) of_callees.push_back(any_in(each, 0));
  return any_in(function, first);
}

Scalar type_of_host_parameter(ScalarRef ref) {
  return static_cast<Scalar>(ref.index % (1 << type_bits));
}

Value read_host_parameter(Recorder& r, ScalarRef ref) {
  std::vector<Capture>& captures = lambda_of(r, "a param", "a Var").captures;
  const Scalar type = type_of_host_parameter(ref);
  auto known = std::ranges::find_if(captures, [&](const Capture& each) {
    return each.layout == nullptr && each.scalar.index == ref.index && each.scalar.bits == ref.bits;
  });
  if (known == captures.end()) {
    const auto index = static_cast<uint32_t>(r.function.parameters.size());
    r.function.parameters.push_back({.type = ir::stored(type)});
    known = captures.insert(known, {.scalar = ref, .first_parameter = index});
  }
  return r.convert(read_parameter(r, known->first_parameter), type);
}

}  // namespace knap::tracing

namespace knap::detail {

Scalars host_parameter(const Layout& layout, const void* bytes) {
  static std::atomic<uint32_t> serial = 0;
  Scalars scalars;
  for (const Field& field : layout.fields) {
    ScalarRef& ref = scalars.emplace_back(ScalarRef{
        tracing::host_trace, serial++ << tracing::type_bits | static_cast<uint32_t>(field.type)});
    std::memcpy(&ref.bits, static_cast<const char*>(bytes) + field.offset, ir::size_of(field.type));
  }
  return copy(scalars);  // on the host, the copy changes nothing
}

ViewId capture(const UntypedSpan& span, const Layout& layout) {
  tracing::Recorder& r = tracing::Recorder::current();
  std::vector<tracing::Capture>& captures =
      tracing::lambda_of(r, "a captured Buffer or Span", "a View").captures;
  const auto known = std::ranges::find_if(captures, [&](const tracing::Capture& each) {
    return each.layout == &layout && each.span == span;
  });
  if (known == captures.end()) {
    const auto index = static_cast<uint32_t>(r.function.parameters.size());
    captures.push_back({.layout = &layout, .span = span, .first_parameter = index});
    static constexpr Space global = Space::global;
    r.view_spaces = {&global, 1};
    return view_parameter(layout, span.rank, true);
  }
  uint32_t next = known->first_parameter;
  const auto read = [&] { return tracing::read_parameter(r, next++); };
  tracing::ViewState view{read(), &layout, read(), {}};
  for (int d = 0; d < span.rank; ++d) view.dimensions.push_back({read(), read()});
  return r.new_view(std::move(view));
}

}  // namespace knap::detail
