// Raw text: source in the target's own language, which a kernel embeds.
#include "knap/raw.hpp"

#include <fmt/args.h>

#include <algorithm>

#include "target/target_info.hpp"
#include "trace/views.hpp"

namespace knap {

using ir::Opcode;
using ir::Value;
using tracing::Recorder;

namespace {

void require_compiler(const Recorder& r) {
  const Dialect dialect = r.kernel.target.dialect;
  if (dialect != Dialect::interpreted && dialect != Dialect::spirv) return;
  r.fail(
      "raw text cannot run {}; test target().dialect, and give the other dialects "
      "a portable form",
      dialect == Dialect::spirv ? "as SPIR-V" : "on the check device");
}

void check_placeholders(const Recorder& r, std::string_view text, size_t count) {
  constexpr size_t max_arguments = 64;
  if (count > max_arguments) r.fail("raw text takes at most {} arguments", max_arguments);
  fmt::dynamic_format_arg_store<fmt::format_context> blanks;
  for (size_t i = 0; i < count; ++i) blanks.push_back("");
  try {
    static_cast<void>(fmt::vformat(text, blanks));
  } catch (const fmt::format_error& error) {
    r.fail("the raw text {:?} does not fit its {} arguments ({}); write {{{{ and }}}} for braces",
           text, count, error.what());
  }
}

Value address_of(Recorder& r, detail::ViewId id) {
  const tracing::ViewState& view = r.use(id);
  const ir::Op array = r.function[view.array];
  if (array.space == ir::Space::local && execution_of(r.kernel.target) == Execution::simd) {
    r.fail("raw text cannot take a Local array on {}, which interleaves the arrays of a subgroup",
           r.kernel.target.name);
  }
  if (array.space != ir::Space::global && !features_of(r.kernel.target).has_pointers)
    r.fail("raw text cannot take a Shared or Local array in GLSL, which has no pointer to one");
  const Value scalars = r.integer(view.layout->size / ir::size_of(array.type));
  const Value index = r.compute(ir::ScalarOp::mul, {view.offset, scalars});
  return r.add({.code = Opcode::address, .type = array.type, .args = {view.array, index}});
}

}  // namespace

// The `raw` operation has one result for each assigned argument, in order: its new value.
detail::ScalarRef detail::raw_text(std::string_view text, Scalar result, bool pure,
                                   std::span<const CallArgument> arguments) {
  Recorder& r = Recorder::current();
  require_compiler(r);
  check_placeholders(r, text, arguments.size());
  ir::Op op{.code = Opcode::raw,
            .type = result,
            .pure = pure,
            .index = r.kernel.module.add_text(std::string(text))};
  for (const CallArgument& argument : arguments) {
    if (argument.assigned && result != Scalar::none)
      r.fail("only raw_statement takes a raw_output");
    if (argument.assigned) op.bits |= uint64_t{1} << op.args.size();
    op.args.push_back(argument.view ? address_of(r, *argument.view) : r.read(argument.ref));
  }
  const Value raw = r.add(op);
  if (result != Scalar::none) return r.new_variable(raw);

  for (uint32_t i = 0; i < arguments.size(); ++i) {
    if (!arguments[i].assigned) continue;
    r.write(
        arguments[i].ref,
        r.add({.code = Opcode::result, .type = r.type_of(op.args[i]), .index = i, .args = {raw}}));
  }
  return {};
}

void tracing::prefetch(detail::ViewId view, int bytes_ahead, bool is_for_writing) {
  Recorder& r = Recorder::current();
  const Target& target = r.kernel.target;
  if (target.dialect != Dialect::c || execution_of(target) != Execution::simd) return;
  const std::string text =
      fmt::format("__builtin_prefetch((const char*){{}} + {}, {:d});", bytes_ahead, is_for_writing);
  r.add({.code = Opcode::raw,
         .per_subgroup = true,
         .index = r.kernel.module.add_text(text),
         .args = {address_of(r, view)}});
}

void raw_declaration(std::string_view text, detail::Caller here) {
  detail::at(here);
  require_compiler(Recorder::current());
  ir::Module& module = Recorder::current().kernel.module;
  const auto same = [&](ir::Text declared) { return module.texts[declared] == text; };
  if (std::ranges::any_of(module.declarations, same)) return;
  module.declarations.push_back(module.add_text(std::string(text)));
}

}  // namespace knap
