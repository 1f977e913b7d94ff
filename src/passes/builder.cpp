#include "passes/builder.hpp"

#include <bit>
#include <tuple>

#include "ir/evaluate.hpp"
#include "passes/optimise/fold.hpp"

namespace knap::passes {

Offset split_offset(const Function& function, Value value) {
  const Op& op = function[value];
  if (op.code == Opcode::constant) return {no_value, static_cast<int64_t>(op.bits)};
  if (op.is(ScalarOp::add) && function[op.args[1]].code == Opcode::constant) {
    return {op.args[0], static_cast<int64_t>(function[op.args[1]].bits)};
  }
  return {value, 0};
}

namespace {

uint32_t hash_of(const Op& op) {
  uint64_t hash = (static_cast<uint64_t>(op.code) << 56) ^ (static_cast<uint64_t>(op.type) << 48) ^
                  (static_cast<uint64_t>(op.operation) << 40) ^ op.index;
  const auto mix = [&](uint64_t word) { hash = (std::rotl(hash, 23) ^ word) * 0x9E3779B97F4A7C15; };
  mix(op.bits);
  for (const Value arg : op.args) mix(static_cast<uint64_t>(arg));
  mix(hash >> 32);
  return static_cast<uint32_t>(hash >> 32);
}

bool is_same(const Op& a, const Op& b) {
  bool same = a.args == b.args && a.guard == b.guard;
  ir::for_each_attribute([&](auto, auto, auto x, auto y) { same = same && x == y; }, a, b);
  return same;
}

}  // namespace

Builder::Builder(Function header, size_t expected_size)
    : function_(std::move(header)), table_(std::bit_ceil(expected_size + 64)) {
  function_.ops.reserve(expected_size + expected_size / 2);
  ranges_.reserve(expected_size + expected_size / 2);
}

Builder::Available& Builder::find(const Op& op, uint32_t hash) {
  for (size_t i = hash;; ++i) {
    Available& entry = table_[i & (table_.size() - 1)];
    if (entry.value == no_value || (entry.hash == hash && is_same(function_[entry.value], op))) {
      return entry;
    }
  }
}

void Builder::grow_table() {
  for (const Available& entry : std::exchange(table_, std::vector<Available>(2 * table_.size()))) {
    if (entry.value != no_value) find(function_[entry.value], entry.hash) = entry;
  }
}

Value Builder::add(Op op) {
  if (op.location.line() == 0) op.location = location;
  if (op.guard != no_value && bits(op.guard) == 1) op.guard = no_value;
  if (const auto rounds = ir::trip_count_form_of(op); rounds && bits(rounds->is_unneeded) == 1)
    op.args.truncate(ir::plain_for_operands);

  std::optional<Value> same = op.code == Opcode::compute ? fold(*this, op) : std::nullopt;
  if (!same) {
    const IntegerRange range = range_of(op, function_, ranges_);
    const bool is_known = op.is_pure() && op.code != Opcode::constant && !op.is_array() &&
                          !ir::is_float(op.type) && range.lowest == range.highest;
    if (is_known) return constant(op.type, static_cast<uint64_t>(range.lowest));
    return append(std::move(op), range);
  }
  suggest_name(*same, op.name);
  return *same;
}

void Builder::suggest_name(Value value, ir::Text name) {
  Op& op = function_[value];
  if (op.name == 0 && op.code != Opcode::constant) op.name = name;
}

Value Builder::append(Op op, IntegerRange range) {
  if (op.closes_region()) {
    open_[scopes_.back()] = false;
    scopes_.pop_back();
  }
  if (op.opens_region()) {
    scopes_.push_back(static_cast<uint32_t>(open_.size()));
    open_.push_back(true);
  }
  if (op.is_pure() && op.code != Opcode::address) {  // an address stays beside its raw text
    if (4 * table_entries_ > 3 * table_.size()) grow_table();
    const uint32_t hash = hash_of(op);
    Available& entry = find(op, hash);
    if (entry.value != no_value && open_[entry.region]) {
      suggest_name(entry.value, op.name);
      return entry.value;
    }
    if (entry.value == no_value) ++table_entries_;
    entry = {function_.size(), hash, scopes_.back()};
  }
  ranges_.push_back(range);
  return function_.append(std::move(op));
}

std::optional<uint64_t> Builder::bits(Value value) const {
  if (function_[value].code != Opcode::constant) return std::nullopt;
  return function_[value].bits;
}

Value Builder::constant(Scalar type, uint64_t bits) {
  return add({.code = Opcode::constant, .type = type, .bits = bits});
}

Value Builder::integer(Scalar type, int64_t value) {
  return constant(type, ir::bits_of_integer(type, value));
}

Value Builder::unary(ScalarOp operation, Value a) {
  return add({.code = Opcode::compute, .type = type_of(a), .operation = operation, .args = {a}});
}

Value Builder::binary(ScalarOp operation, Value a, Value b, bool addressing) {
  return add({.code = Opcode::compute,
              .type = ir::is_comparison(operation) ? Scalar::boolean : type_of(a),
              .operation = operation,
              .addressing = addressing,
              .args = {a, b}});
}

Value Builder::with_constant(ScalarOp operation, Value a, int64_t b, bool addressing) {
  return binary(operation, a, integer(type_of(a), b), addressing);
}

Value Builder::select(Value condition, Value yes, Value no) {
  return add({.code = Opcode::compute,
              .type = type_of(yes),
              .operation = ScalarOp::select,
              .args = {condition, yes, no}});
}

Value Builder::convert(Value value, Scalar type) {
  return add(
      {.code = Opcode::compute, .type = type, .operation = ScalarOp::convert, .args = {value}});
}

Value Builder::bit_cast(Value value, Scalar type) {
  return add(
      {.code = Opcode::compute, .type = type, .operation = ScalarOp::bit_cast, .args = {value}});
}

Value Builder::slot(Value initial, ir::Text name) {
  return add({.code = Opcode::slot, .type = type_of(initial), .args = {initial}, .name = name});
}

Value Builder::get(Value slot) {
  return add({.code = Opcode::get, .type = type_of(slot), .args = {slot}});
}

void Builder::set(Value slot, Value value) { add({.code = Opcode::set, .args = {slot, value}}); }

void Builder::jump_if(Value condition, Opcode jump) {
  begin_if(condition);
  add({.code = jump});
  end();
}

Value Builder::parameter(const ir::Parameter& parameter) {
  function_.parameters.push_back(parameter);
  return add({.code = Opcode::parameter,
              .type = parameter.type,
              .space = parameter.space,
              .index = static_cast<uint32_t>(function_.parameters.size() - 1),
              .name = parameter.name});
}

Op Rewriter::mapped(Value old) {
  Op op = source[old];
  ir::for_each_input(op, [&](Value& input) { input = map[input]; });
  location = op.location;
  return op;
}

}  // namespace knap::passes
