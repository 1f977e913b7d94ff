#include "trace/recorder.hpp"

#include "trace/lambdas.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <mutex>
#include <numeric>

#include "ir/evaluate.hpp"
#include "ir/regions.hpp"
#include "trace/host_state.hpp"

namespace knap::tracing {
namespace {

thread_local Recorder* active = nullptr;
thread_local Location last_user_line;  // for a mistake made outside any trace
std::atomic<uint32_t> next_id = 1;

/// Templates in knap and in the standard library report their own lines, which tell a user nothing.
std::string with_forward_slashes(std::string path) {
  std::ranges::replace(path, '\\', '/');
  return path;
}

bool is_users_file(const char* name) {
  const std::string file = with_forward_slashes(name);
  const std::string this_file = with_forward_slashes(__FILE__);
  const std::string sources = this_file.substr(0, this_file.rfind("trace/"));
  for (const std::string_view folder : {"library/", "mpi/"}) {
    if (file.starts_with(sources) && file.substr(sources.size()).starts_with(folder)) return false;
  }
  return file.find("include/knap/") == file.npos && file.find("/c++/") == file.npos;
}

}  // namespace

// Cached, because every operation asks about the same few files.
bool is_users(Location where) {
  thread_local std::array<std::pair<const char*, bool>, 7> recent{};
  auto& [file, answer] = recent[std::hash<const char*>{}(where.file_name()) % recent.size()];
  if (file != where.file_name()) {
    file = where.file_name();
    answer = is_users_file(file);
  }
  return answer && where.line() != 0;
}

void warn_once(Location where, std::string_view text) {
  static auto* const mutex = new std::mutex;
  static auto* const warned = new std::set<std::string>;
  const std::string line = fmt::format("{}: warning: {}\n", ir::to_string(where), text);
  const std::lock_guard lock(*mutex);
  if (warned->insert(line).second) ir::warn("{}", line);
}

Recorder::Recorder(KernelTrace& kernel, const std::string& name)
    : kernel(kernel), id(next_id++), outer_(std::exchange(active, this)) {
  function.name = kernel.module.add_text(name);
  if (kernel.probe != nullptr) probe = &kernel.probe->attach(*this);
}

Recorder::~Recorder() { active = outer_; }

Recorder* Recorder::current_or_null() noexcept { return active; }

Recorder& Recorder::current() {
  if (active == nullptr) {
    ir::fail(last_user_line,
             "a Var or a View is used outside a kernel; they exist only while the lambda of a "
             "Kernel, a Function or an array call runs, and on its thread. On the host, read an "
             "array with read(i) or download()");
  }
  if (active->deferred_error) throw Error(*active->deferred_error);
  return *active;
}

Value Recorder::add(ir::Op op) {
  if (function.ops.size() >= max_operations) {
    fail(
        "the kernel has more than {} operations; a C++ loop is unrolled, so use range() or while_ "
        "for a long one",
        max_operations);
  }
  op.location = kernel.location;
  const Value v = function.append(std::move(op));
  if (probe != nullptr) probe->note_operation(v);
  return v;
}

void Recorder::require(Value condition, std::string format, const ir::Operands& values) {
  ir::Operands args{condition};
  args.append(values);
  add({.code = Opcode::assertion,
       .implicit = true,
       .index = kernel.module.add_text(std::move(format)),
       .args = std::move(args)});
}

void Recorder::check_index(Value index, int64_t size) {
  const Value bounds = add({.code = Opcode::bounds,
                            .type = Scalar::boolean,
                            .index = 1,
                            .args = {index, integer(size)}});
  add({.code = Opcode::probe, .guard = bounds});
}

Value Recorder::constant(Scalar type, uint64_t bits) {
  return add({.code = Opcode::constant, .type = type, .bits = bits});
}

Value Recorder::integer(int64_t value, Scalar type) {
  return constant(type, ir::bits_of_integer(type, value));
}

Value Recorder::compute(ScalarOp operation, ir::Operands operands) {
  if (const Scalar half = type_of(operands.back());
      ir::is_half(half) && operation != ScalarOp::select) {
    for (Value& operand : operands) operand = convert(operand, Scalar::f32);
    const Value result = compute(operation, std::move(operands));
    return ir::is_comparison(operation) ? result : convert(result, half);
  }
  const Scalar type = ir::is_comparison(operation) ? Scalar::boolean : type_of(operands.back());
  return add(
      {.code = Opcode::compute, .type = type, .operation = operation, .args = std::move(operands)});
}

Value Recorder::convert(Value value, Scalar type) {
  const Scalar from = type_of(value);
  if (from == type) return value;
  if (function[value].code == Opcode::constant && !ir::is_half(from) && !ir::is_half(type)) {
    return constant(type, ir::evaluate(ScalarOp::convert, from, type, function[value].bits));
  }
  return add(
      {.code = Opcode::compute, .type = type, .operation = ScalarOp::convert, .args = {value}});
}

std::optional<int64_t> Recorder::known(Value value) const {
  if (function[value].code != Opcode::constant) return std::nullopt;
  return static_cast<int64_t>(function[value].bits);
}

void Recorder::check_usable(std::string_view what, uint32_t trace, Location made) const {
  if (trace == id) return;
  fail(
      "this {} was made at {} in another kernel or Function, or in an earlier trace of this one; "
      "pass it as a parameter",
      what, ir::to_string(made));
}

void Recorder::check_open(std::string_view what, uint32_t home, Location made) const {
  if (regions[home].is_open) return;
  fail(
      "this {} was made at {}, inside the {} at {}, which has closed; declare a variable before "
      "that and assign to it",
      what, ir::to_string(made), regions[home].is_loop ? "loop" : "branch",
      ir::to_string(regions[home].location));
}

ScalarRef Recorder::new_scalar(ScalarState state) {
  if (scalars.size() >= 4 * max_operations) {
    fail(
        "the kernel has more than {} variables; a C++ loop is unrolled, so use range() or while_ "
        "for a long one",
        4 * max_operations);
  }
  state.region = region;
  scalars.push_back(state);
  return {id, static_cast<uint32_t>(scalars.size() - 1), kernel.location};
}

ScalarRef Recorder::new_variable(Value value) {
  return new_scalar({.type = type_of(value), .value = value, .declared_at = function.size()});
}

ScalarState& Recorder::use(ScalarRef ref) {
  if (ref.trace == host_trace) fail("a param cannot be changed; copy it to a Var first");
  check_usable("Var", ref.trace, ref.made);
  ScalarState& state = scalars[ref.index];
  check_open("Var", state.region, ref.made);
  state.moved_to.reset();
  return state;
}

detail::ViewId Recorder::new_view(ViewState view) {
  view.region = region;
  views.push_back(std::move(view));
  return {id, static_cast<uint32_t>(views.size() - 1), kernel.location};
}

const ViewState& Recorder::use(detail::ViewId view) {
  check_usable("View", view.trace, view.made);
  check_open("View", views[view.index].region, view.made);
  return views[view.index];
}

Value Recorder::slot_of(ScalarState& variable) {
  if (variable.slot == no_value) {
    variable.slot = add({.code = Opcode::slot,
                         .type = variable.type,
                         .bits = static_cast<uint64_t>(variable.declared_at),  // for finish()
                         .args = {variable.value},
                         .name = variable.name});
  }
  return variable.slot;
}

Value Recorder::read(ScalarRef ref) {
  if (ref.trace == host_trace) return read_host_parameter(*this, ref);
  ScalarState& state = use(ref);
  switch (state.kind) {
    case ScalarState::Kind::variable:
      if (probe != nullptr) probe->overwritten.note_read(ref.index);
      if (state.region == region && !state.assigned_inside) return state.value;
      return add({.code = Opcode::get, .type = state.type, .args = {slot_of(state)}});
    case ScalarState::Kind::element:
      return convert(add({.code = Opcode::load,
                          .type = ir::stored(state.type),
                          .may_be_unwritten = !state.is_listed,
                          .args = {state.array, state.value},
                          .guard = state.bounds}),
                     state.type);
    default: {
      const Scalars& options = choices[state.array];
      Value chosen = read(options[0]);
      for (size_t i = 1; i < options.size(); ++i) {
        const Value picked = compute(ScalarOp::eq, {state.value, integer(static_cast<int64_t>(i))});
        chosen = compute(ScalarOp::select, {picked, read(options[i]), chosen});
      }
      return chosen;
    }
  }
}

void Recorder::write(ScalarRef ref, Value value) {
  ScalarState& state = use(ref);
  value = convert(value, state.type);
  switch (state.kind) {
    case ScalarState::Kind::variable:
      if (state.region == region) {
        // Nothing can see the old value again, so this starts a new variable.
        state.value = value;
        state.slot = no_value;
        state.declared_at = function.size();
        state.assigned_inside = false;
        if (probe != nullptr) probe->overwritten.note_assignment(*this, ref.index);
      } else {
        add({.code = Opcode::set, .args = {slot_of(state), value}});
        state.assigned_inside = true;
        if (probe != nullptr) probe->note_nested_assignment(ref.index);
      }
      break;
    case ScalarState::Kind::element:
      add({.code = Opcode::store,
           .type = ir::stored(state.type),
           .args = {state.array, state.value, convert(value, ir::stored(state.type))},
           .guard = state.bounds});
      break;
    default: {
      const Scalars& options = choices[state.array];
      for (size_t i = 0; i < options.size(); ++i) {
        const Value picked = compute(ScalarOp::eq, {state.value, integer(static_cast<int64_t>(i))});
        write(options[i], compute(ScalarOp::select, {picked, value, read(options[i])}));
      }
    }
  }
}

Value Recorder::open(ir::Op opener) {
  if (depth >= max_nesting) {
    fail("branches and loops nest more than {} deep, counting each else_if_ as a level",
         max_nesting);
  }
  const bool is_loop = opener.is_loop();
  const Value value = add(std::move(opener));
  regions.push_back(
      {.parent = region, .opener = value, .is_loop = is_loop, .location = kernel.location});
  region = static_cast<uint32_t>(regions.size() - 1);
  ++depth;
  ++epoch;
  return value;
}

void Recorder::close(bool record_end) {
  if (record_end) add({.code = Opcode::end});
  regions[region].is_open = false;
  region = regions[region].parent;
  --depth;
  ++epoch;
}

ir::Function Recorder::finish() {
  if (deferred_error) throw Error(*deferred_error);
  if (region != 0) {
    kernel.location = regions[region].location;
    fail("this branch or loop was never closed; an exception must not be caught inside a kernel");
  }

  // Slots were recorded when first needed. Move each to where its variable was declared.
  const auto position = [&](Value v) {
    const bool is_slot = function[v].code == Opcode::slot;
    return std::pair(is_slot ? static_cast<Value>(function[v].bits) : v, !is_slot);
  };
  if (std::ranges::count(function.ops, Opcode::slot, &ir::Op::code) == 0)
    return std::move(function);
  std::vector<Value> order(function.ops.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, position);

  ir::Function sorted = function.header();
  sorted.ops.reserve(order.size());
  ir::PerValue<Value> moved(function);
  for (const Value v : order) {
    ir::Op& op = function[v];
    if (op.code == Opcode::slot) op.bits = 0;
    ir::for_each_input(op, [&](Value& input) { input = moved[input]; });
    moved[v] = sorted.append(std::move(op));
  }
  return sorted;
}

}  // namespace knap::tracing

void knap::detail::at(SourceLocation here) noexcept {
  if (!tracing::is_users(here)) return;
  (tracing::active != nullptr ? tracing::active->kernel.location : tracing::last_user_line) = here;
}
