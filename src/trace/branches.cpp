// Branches, short circuits and jumps.
#include <algorithm>

#include "trace/recorder.hpp"

namespace knap::detail {

using ir::Opcode;
using ir::Value;
using tracing::Recorder;

namespace {

void require_loop(const Recorder& r, std::string_view jump) {
  for (uint32_t region = r.region; region != 0; region = r.regions[region].parent) {
    if (r.regions[region].is_loop) return;
  }
  r.fail("{} is not inside a symbolic loop; a C++ loop is unrolled, so use range() or while_",
         jump);
}

/// Whether the open branch's body is safe to speculate, and cheaper than the branch itself.
bool is_cheap_and_pure(const Recorder& r) {
  constexpr size_t max_operations = 32;
  const auto body = std::span(r.function.ops).subspan(r.regions[r.region].opener + 1);
  return body.size() <= max_operations && std::ranges::all_of(body, [](const ir::Op& op) {
           return op.code == Opcode::constant || op.is_arithmetic() || op.code == Opcode::get ||
                  op.code == Opcode::slot || op.category() == ir::Category::position;
         });
}

}  // namespace

void begin_if(ScalarRef condition) {
  Recorder& r = Recorder::current();
  r.open({.code = Opcode::if_, .args = {r.read(condition, Scalar::boolean)}});
}

void begin_else() {
  Recorder& r = Recorder::current();
  r.close(false);
  r.open({.code = Opcode::else_});
}

ClosedBranch end_if(int depth) {
  Recorder& r = Recorder::current();
  const uint32_t innermost = r.region;
  for (int level = 0; level < depth; ++level) r.close();
  return {r.id, innermost, r.progress()};
}

void reopen_as_else(ClosedBranch branch, int depth) {
  Recorder& r = Recorder::current();
  if (branch.trace != r.id || branch.progress != r.progress()) {
    r.fail("else_ and else_if_ must follow their if_ at once, and only once");
  }
  r.function.ops.resize(r.function.ops.size() - static_cast<size_t>(depth));
  r.region = r.regions[branch.region].parent;
  r.depth += static_cast<size_t>(depth) - 1;
  uint32_t outer = r.region;
  for (int level = 1; level < depth; ++level) {
    r.regions[outer].is_open = true;
    outer = r.regions[outer].parent;
  }
  r.open({.code = Opcode::else_});
}

void warn_if_branch_is_empty() {
  const Recorder& r = Recorder::current();
  const tracing::Region& branch = r.regions[r.region];
  if (branch.opener != r.function.size() - 1) return;
  tracing::warn_once(
      branch.location,
      "this branch does nothing on the device. Only a Var can change there, and a C++ return "
      "leaves only its lambda, so use return_(), break_() or continue_()");
}

ScalarRef begin_short_circuit(ScalarRef left, bool wanted) {
  Recorder& r = Recorder::current();
  const Value value = r.read(left, Scalar::boolean);
  const ScalarRef result = r.new_variable(value);
  r.open({.code = Opcode::if_, .args = {wanted ? value : r.compute(ScalarOp::bit_not, {value})}});
  return result;
}

ScalarRef end_short_circuit(ScalarRef result, ScalarRef right, bool wanted) {
  Recorder& r = Recorder::current();
  const Value value = r.read(right, Scalar::boolean);
  if (!is_cheap_and_pure(r)) {
    r.write(result, value);
    r.close();
    return result;
  }
  r.function[r.regions[r.region].opener] = {.code = Opcode::constant, .type = Scalar::boolean};
  r.close(false);
  return r.new_variable(
      r.compute(wanted ? ScalarOp::bit_and : ScalarOp::bit_or, {r.read(result), value}));
}

void break_unless(ScalarRef condition) {
  Recorder& r = Recorder::current();
  const Value stop = r.compute(ScalarOp::bit_not, {r.read(condition, Scalar::boolean)});
  r.add({.code = Opcode::if_, .args = {stop}});
  r.add({.code = Opcode::break_});
  r.add({.code = Opcode::end});
}

void record_break() {
  Recorder& r = Recorder::current();
  require_loop(r, "break_()");
  r.add({.code = Opcode::break_});
}

void record_continue() {
  Recorder& r = Recorder::current();
  require_loop(r, "continue_()");
  r.add({.code = Opcode::continue_});
}

Declaration declare() noexcept {
  const Recorder* r = Recorder::current_or_null();
  return r == nullptr ? Declaration{} : Declaration{r->id, r->region, r->kernel.location};
}

void check_assignable(Declaration declaration, std::string_view what) {
  const Recorder& r = Recorder::current();
  if (declaration.trace == r.id && declaration.region == r.region) return;
  if (declaration.trace != r.id) {
    r.fail("this {} was declared at {} in another kernel or Function", what,
           ir::to_string(declaration.made));
  }
  r.fail(
      "the {} declared at {} is assigned in another symbolic branch or loop, where the choice "
      "would be made once for all items; keep an offset in a Var instead",
      what, ir::to_string(declaration.made));
}

}  // namespace knap::detail
