// Variables and the arithmetic on them.
#include <cstring>

#include "ir/evaluate.hpp"
#include "knap/detail/aggregate.hpp"
#include "trace/halves.hpp"
#include "trace/lambdas.hpp"
#include "trace/recorder.hpp"

namespace knap::detail {

using tracing::Recorder;
using tracing::ScalarState;

namespace {

/// A lambda that captures a `param` by value copies the `param` on the host, before tracing starts.
bool is_param_on_host(ScalarRef ref) {
  return ref.trace == tracing::host_trace && Recorder::current_or_null() == nullptr;
}

/// Lets a variable's name reach the generated source even if it never needs a slot.
void name_value(Recorder& r, const ScalarState& variable) {
  ir::Op& op = r.function[variable.value];
  const bool nameable = op.code != ir::Opcode::constant && op.code != ir::Opcode::parameter;
  if (nameable && op.name == 0) op.name = variable.name;
}

/// If the options are evenly spaced elements of one array, the chosen one is an element too.
std::optional<ScalarRef> choose_element(Recorder& r, const Scalars& options, ir::Value index) {
  const ScalarState first = r.use(options[0]);
  if (first.kind != ScalarState::Kind::element || options.size() < 2) return std::nullopt;
  const ir::Value second = r.use(options[1]).value;
  const ir::Value spacing = r.compute(ScalarOp::sub, {second, first.value});

  ir::Op bounds = r.function[first.bounds];
  bounds.args.push_back(index);
  bounds.args.push_back(r.integer(std::ssize(options)));
  ScalarState chosen = first;
  chosen.bounds = r.add(bounds);
  chosen.value =
      r.compute(ScalarOp::add, {first.value, r.compute(ScalarOp::mul, {index, spacing})});
  return r.new_scalar(chosen);
}

}  // namespace

ScalarRef constant(Scalar type, uint64_t bits) {
  Recorder& r = Recorder::current();
  return r.new_variable(r.constant(type, bits));
}

Scalars constants(const Layout& layout, const void* bytes) {
  Scalars scalars;
  for (const Field& field : layout.fields) {
    scalars.push_back(ir::with_type(field.type, [&]<class T>(T value) {
      if (bytes != nullptr)
        std::memcpy(&value, static_cast<const char*>(bytes) + field.offset, sizeof(T));
      return constant(field.type, to_bits(value));
    }));
  }
  return scalars;
}

ScalarRef copy(ScalarRef from, Scalar type) {
  if (is_param_on_host(from) && tracing::type_of_host_parameter(from) == type) return from;
  Recorder& r = Recorder::current();
  return r.new_variable(r.read(from, type));
}

Scalars copy(const Scalars& from) {
  if (!from.empty() && is_param_on_host(from[0])) return from;
  Recorder& r = Recorder::current();
  Scalars copies;
  copies.reserve(from.size());
  for (const ScalarRef ref : from) copies.push_back(r.new_variable(r.read(ref)));
  return copies;
}

// A move is a copy, because stealing the variable would break swap. But a container that grows
// inside a branch moves its elements and destroys the originals, and the copies must outlive the
// branch. So release() lets a copy take over an original that is destroyed straight after the move.
ScalarRef move(ScalarRef from) noexcept {
  if (from.trace == tracing::host_trace) return from;
  try {
    Recorder& r = Recorder::current();
    if (r.is_making_parameters) return from;
    const ScalarRef to = r.new_variable(r.read(from));
    ScalarState& source = r.scalars[from.index];
    r.scalars[to.index].name = source.name;
    if (source.kind == ScalarState::Kind::variable && source.region != r.region) {
      source.moved_to = to.index;
      source.moved_in_epoch = r.epoch;
    }
    return to;
  } catch (const Error&) {
    return from;  // moving a dead Var is allowed; a later use reports the error
  }
}

void release(ScalarRef ref) noexcept {
  Recorder* r = Recorder::current_or_null();
  if (r == nullptr || r->id != ref.trace) return;
  const std::optional<uint32_t> heir = r->scalars[ref.index].moved_to;
  if (!heir || r->scalars[ref.index].moved_in_epoch != r->epoch) return;
  try {
    const ir::Value value = r->scalars[*heir].value;
    const ir::Op& origin = r->function[value];
    const bool unchanged =
        origin.code == ir::Opcode::get && origin.args[0] == r->scalars[ref.index].slot;
    if (!unchanged) r->write(ref, value);
    r->scalars[*heir] = r->use(ref);
  } catch (const Error& error) {
    r->deferred_error = error;
  }
}

void assign(ScalarRef to, ScalarRef from) {
  Recorder& r = Recorder::current();
  r.write(to, r.read(from));
  const ScalarState& state = r.scalars[to.index];
  if (state.kind == ScalarState::Kind::variable) name_value(r, state);
}

void set_name(ScalarRef ref, std::string_view name) {
  Recorder& r = Recorder::current();
  ScalarState& variable = r.use(ref);
  variable.name = r.kernel.module.add_text(std::string(name));
  name_value(r, variable);
}

ScalarRef apply(ScalarOp operation, Scalar type, std::initializer_list<ScalarRef> operands) {
  Recorder& r = Recorder::current();
  ir::Operands values;
  if (ir::is_half(type) && operation != ScalarOp::select) {
    for (const ScalarRef operand : operands) values.push_back(r.read(operand));
    return r.new_variable(tracing::compute_with_halves(r, operation, type, std::move(values)));
  }
  for (const ScalarRef operand : operands) {
    const bool is_condition = operation == ScalarOp::select && values.empty();
    values.push_back(r.read(operand, is_condition ? Scalar::boolean : type));
  }
  return r.new_variable(r.compute(operation, std::move(values)));
}

ScalarRef compare_mixed(ScalarOp comparison, ScalarRef left, ScalarRef right) {
  Recorder& r = Recorder::current();
  const ir::Value a = r.read(left);
  const ir::Value b = r.read(right);
  const auto compared_as = [&](Scalar type) {
    const ir::Value wide = r.convert(a, type);
    return r.compute(comparison, {wide, r.convert(b, type)});
  };
  const bool is_left_signed = ir::is_signed(r.type_of(a));
  const ir::Value signed_one = is_left_signed ? a : b;
  const ir::Value unsigned_one = is_left_signed ? b : a;
  if (r.type_of(unsigned_one) != Scalar::u64 || r.known(unsigned_one) >= 0)
    return r.new_variable(compared_as(Scalar::i64));
  const ir::Value is_negative =
      r.compute(ScalarOp::lt, {signed_one, r.integer(0, r.type_of(signed_one))});
  const ir::Value if_negative =
      r.constant(Scalar::boolean, ir::evaluate(comparison, Scalar::i64, Scalar::boolean,
                                               is_left_signed ? 0 : 1, is_left_signed ? 1 : 0));
  return r.new_variable(
      r.compute(ScalarOp::select, {is_negative, if_negative, compared_as(Scalar::u64)}));
}

ScalarRef reinterpret(ScalarRef from, Scalar type) {
  Recorder& r = Recorder::current();
  const ir::Value value = r.read(from);
  // Between integers of one size a conversion keeps the bits, and the passes optimise it better.
  if (r.type_of(value) == type || (!ir::is_float(r.type_of(value)) && !ir::is_float(type)))
    return r.new_variable(r.convert(value, type));
  return r.new_variable(r.add({.code = ir::Opcode::compute,
                               .type = type,
                               .operation = ScalarOp::bit_cast,
                               .args = {value}}));
}

ScalarRef choose(const Scalars& options, ScalarRef index) {
  if (options[0].trace == tracing::host_trace) return choose(copy(options), index);
  Recorder& r = Recorder::current();
  const ir::Value picked = r.read(index, Scalar::i64);
  if (const std::optional<ScalarRef> element = choose_element(r, options, picked)) return *element;
  r.check_index(picked, std::ssize(options));
  r.choices.push_back(options);
  return r.new_scalar({.kind = ScalarState::Kind::choice,
                       .type = r.use(options[0]).type,
                       .value = picked,
                       .array = static_cast<ir::Value>(r.choices.size() - 1)});
}

void* allocate(size_t bytes, size_t alignment) {
  return Recorder::current().arena.allocate(bytes, alignment);
}

void index_out_of_range(int64_t index, int64_t size, SourceLocation here) {
  at(here);
  Recorder::current().fail("index {} is out of range for a vector or array of {}", index, size);
}

}  // namespace knap::detail
