#include "trace/recorder.hpp"

namespace knap::detail {

using ir::Opcode;
using ir::Value;
using tracing::Recorder;
using tracing::ScalarState;

namespace {

void check_order(const Recorder& r, Atomic kind, std::memory_order order) {
  const bool acquires = order == std::memory_order_acquire || order == std::memory_order_acq_rel;
  const bool releases = order == std::memory_order_release || order == std::memory_order_acq_rel;
  if (kind == Atomic::load && releases) r.fail("a load cannot release; use memory_order_acquire");
  if (kind == Atomic::store && acquires) r.fail("a store cannot acquire; use memory_order_release");
}

Value as_bits(Recorder& r, Value value) {
  const Scalar type = r.type_of(value);
  if (!ir::is_float(type)) return value;
  return r.add({.code = Opcode::compute,
                .type = ir::unsigned_of_size(ir::size_of(type)),
                .operation = ScalarOp::bit_cast,
                .args = {value}});
}

/// No other item can see a `Local`, so plain accesses are enough.
Value plain_update(Recorder& r, Atomic kind, ScalarRef element, std::span<const Value> operands) {
  const Value old = kind == Atomic::store ? operands[0] : r.read(element);
  if (kind == Atomic::load) return old;
  Value updated = operands.back();
  if (kind == Atomic::compare_exchange) {
    const Value same = r.compute(ScalarOp::eq, {as_bits(r, old), as_bits(r, operands[0])});
    updated = r.compute(ScalarOp::select, {same, operands[1], old});
  } else if (ir::is_arithmetic(kind)) {
    updated = r.compute(ir::operation_of(kind), {old, operands[0]});
  }
  r.write(element, updated);
  return old;
}

}  // namespace

ScalarRef atomic(Atomic kind, ScalarRef element, std::initializer_list<ScalarRef> operands,
                 std::memory_order order, Scope scope) {
  Recorder& r = Recorder::current();
  const ScalarState state = r.use(element);
  if (state.kind != ScalarState::Kind::element) {
    r.fail(
        "an atomic needs an element of a view, as in atomic_add(v[i], 1), but the Var made at {} "
        "is a variable; `auto e = v[i]` copies, and `auto& e = v[i]` does not",
        ir::to_string(element.made));
  }
  if (order == std::memory_order_consume) order = std::memory_order_acquire;
  check_order(r, kind, order);

  ir::Operands values{state.array, state.value};
  for (const ScalarRef operand : operands) values.push_back(r.read(operand, state.type));
  const Space space = r.function[state.array].space;
  if (space == Space::local)
    return r.new_variable(plain_update(r, kind, element, std::span(values).subspan(2)));

  return r.new_variable(
      r.add({.code = Opcode::atomic,
             .type = state.type,
             .atomic = kind,
             .scope = space == Space::shared ? std::min(scope, Scope::workgroup) : scope,
             .order = order,
             .args = std::move(values),
             .guard = state.bounds}));
}

}  // namespace knap::detail
