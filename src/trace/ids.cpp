// An item's ids in its launch, and the collective operations: barriers, votes and shuffles.
#include "trace/ids.hpp"

#include "knap/item.hpp"
#include "knap/subgroup.hpp"

namespace knap {
namespace tracing {

void require_groups(const Recorder& r, std::string_view feature) {
  if (r.kernel.module.form.grouped) return;
  r.fail(
      "{} needs groups, but the kernel is launched over independent Items; launch it over "
      "Groups{{count, size}}",
      feature);
}

Value id_in_group(Recorder& r, Opcode code) {
  const int items = r.kernel.module.form.items_per_group();
  const int lanes = r.kernel.target.subgroup_size;
  int bound = items;
  if (code == Opcode::subgroup_id) bound = r.kernel.module.form.subgroups_per_group(lanes);
  if (code == Opcode::lane) bound = lanes;
  return r.add({.code = code, .type = Scalar::i32, .bits = static_cast<uint64_t>(bound)});
}

Value lane_count(Recorder& r) {
  const int items = r.kernel.module.form.items_per_group();
  const Value lanes = r.integer(r.kernel.target.subgroup_size, Scalar::i32);
  if (items % r.kernel.target.subgroup_size == 0) return lanes;
  const Value before = r.compute(ScalarOp::mul, {id_in_group(r, Opcode::subgroup_id), lanes});
  const Value left = r.compute(ScalarOp::sub, {r.integer(items, Scalar::i32), before});
  return r.compute(ScalarOp::min, {left, lanes});
}

namespace {

Value launch_value(Recorder& r, Opcode code, int dimension) {
  return r.add({.code = code, .type = Scalar::i64, .index = static_cast<uint32_t>(dimension)});
}

}  // namespace

FlatId flat_launch_id(Recorder& r) {
  FlatId flat{launch_value(r, Opcode::launch_id, 0), launch_value(r, Opcode::launch_count, 0)};
  for (int d = 1; d < r.kernel.module.form.rank; ++d) {
    const Value count = launch_value(r, Opcode::launch_count, d);
    const Value before = r.compute(ScalarOp::mul, {flat.position, count});
    flat.position = r.compute(ScalarOp::add, {before, launch_value(r, Opcode::launch_id, d)});
    flat.count = r.compute(ScalarOp::mul, {flat.count, count});
  }
  return flat;
}

}  // namespace tracing

using detail::SourceLocation;
using ir::Opcode;
using ir::Scalar;
using ir::ScalarOp;
using ir::Value;
using tracing::Recorder;

namespace {

Recorder& recorder_at(SourceLocation here) {
  detail::at(here);
  return Recorder::current();
}

Recorder& in_groups(SourceLocation here, std::string_view feature) {
  Recorder& r = recorder_at(here);
  tracing::require_groups(r, feature);
  return r;
}

/// The group's extent in a dimension, which must be one of the launch's.
int64_t extent_of_group(const Recorder& r, int dimension) {
  const ir::LaunchForm& form = r.kernel.module.form;
  if (dimension < 0 || dimension >= form.rank) {
    r.fail("there is no dimension {} in a launch of rank {}", dimension, form.rank);
  }
  return form.group_size[dimension];
}

Value local_position(Recorder& r, int dimension) {
  const int64_t extent = extent_of_group(r, dimension);
  if (extent == 1) return r.integer(0, Scalar::i32);
  int64_t spacing = 1;
  for (int d = dimension + 1; d < 3; ++d) spacing *= r.kernel.module.form.group_size[d];
  Value position = tracing::id_in_group(r, Opcode::flat_local_id);
  if (spacing > 1) position = r.compute(ScalarOp::div, {position, r.integer(spacing, Scalar::i32)});
  if (dimension > 0)
    position = r.compute(ScalarOp::rem, {position, r.integer(extent, Scalar::i32)});
  return position;
}

Value in_dimension(Recorder& r, Opcode code, int dimension) {
  extent_of_group(r, dimension);
  return tracing::launch_value(r, code, dimension);
}

Value scaled_by_group(Recorder& r, Opcode code, int dimension) {
  const Value value = in_dimension(r, code, dimension);
  if (!r.kernel.module.form.grouped) return value;
  return r.compute(ScalarOp::mul, {value, r.integer(extent_of_group(r, dimension))});
}

template <class T>
Var<T> variable(Recorder& r, Value value) {
  return Var<T>(detail::Adopt(r.new_variable(value)));
}

}  // namespace

const Target& target(detail::Caller here) { return recorder_at(here).kernel.target; }

Index item_id(int d, detail::Caller here) {
  Recorder& r = recorder_at(here);
  const Value first = scaled_by_group(r, Opcode::launch_id, d);
  if (!r.kernel.module.form.grouped) return variable<int64_t>(r, first);
  const Value within = r.convert(local_position(r, d), Scalar::i64);
  return variable<int64_t>(r, r.compute(ScalarOp::add, {first, within}));
}

Index item_count(int d, detail::Caller here) {
  Recorder& r = recorder_at(here);
  return variable<int64_t>(r, scaled_by_group(r, Opcode::launch_count, d));
}

Index group_id(int d, detail::Caller here) {
  Recorder& r = in_groups(here, "group_id");
  return variable<int64_t>(r, in_dimension(r, Opcode::launch_id, d));
}

Index group_count(int d, detail::Caller here) {
  Recorder& r = in_groups(here, "group_count");
  return variable<int64_t>(r, in_dimension(r, Opcode::launch_count, d));
}

Var<int32_t> local_id(int d, detail::Caller here) {
  Recorder& r = in_groups(here, "local_id");
  return variable<int32_t>(r, local_position(r, d));
}

int group_size(int d, detail::Caller here) {
  return static_cast<int>(extent_of_group(in_groups(here, "group_size"), d));
}

void barrier(detail::Caller here) {
  in_groups(here, "barrier").add({.code = Opcode::barrier, .scope = Scope::workgroup});
}

void subgroup::barrier(detail::Caller here) {
  in_groups(here, "subgroup::barrier").add({.code = Opcode::barrier, .scope = Scope::subgroup});
}

int subgroup::size(detail::Caller here) {
  return in_groups(here, "subgroup::size").kernel.target.subgroup_size;
}

Var<int32_t> subgroup::id(detail::Caller here) {
  Recorder& r = in_groups(here, "subgroup::id");
  return variable<int32_t>(r, tracing::id_in_group(r, Opcode::subgroup_id));
}

Var<int32_t> subgroup::lane(detail::Caller here) {
  Recorder& r = in_groups(here, "subgroup::lane");
  return variable<int32_t>(r, tracing::id_in_group(r, Opcode::lane));
}

Var<uint64_t> subgroup::ballot(detail::Condition condition) {
  Recorder& r = in_groups({}, "subgroup::ballot");
  return variable<uint64_t>(
      r, r.add({.code = Opcode::ballot, .type = Scalar::u64, .args = {r.read(condition.ref)}}));
}

Var<bool> subgroup::any(detail::Condition condition) {
  Recorder& r = in_groups({}, "subgroup::any");
  return variable<bool>(
      r, r.add({.code = Opcode::any, .type = Scalar::boolean, .args = {r.read(condition.ref)}}));
}

Var<bool> subgroup::all(detail::Condition condition) {
  Recorder& r = in_groups({}, "subgroup::all");
  const Value fails = r.compute(ScalarOp::bit_not, {r.read(condition.ref)});
  const Value any_fails = r.add({.code = Opcode::any, .type = Scalar::boolean, .args = {fails}});
  return variable<bool>(r, r.compute(ScalarOp::bit_not, {any_fails}));
}

namespace detail {

std::optional<ScalarRef> partial_lane_count() {
  Recorder& r = Recorder::current();
  const Value count = tracing::lane_count(r);
  if (r.known(count)) return std::nullopt;
  return r.new_variable(count);
}

ScalarRef shuffle(Shuffle mode, ScalarRef value, ScalarRef amount) {
  Recorder& r = in_groups({}, "a subgroup shuffle");
  const Value source = r.read(value);
  const Scalar type = r.type_of(source);
  const Scalar moved_as = ir::promoted(type);
  const Value last_lane = r.integer(r.kernel.target.subgroup_size - 1, Scalar::i32);
  Value lanes = r.compute(ScalarOp::bit_and, {r.read(amount, Scalar::i32), last_lane});

  const Value present = tracing::lane_count(r);
  if (mode == Shuffle::down && !r.known(present)) {
    const Value from = r.compute(ScalarOp::add, {tracing::id_in_group(r, Opcode::lane), lanes});
    const Value is_there = r.compute(ScalarOp::lt, {from, present});
    lanes = r.compute(ScalarOp::select, {is_there, lanes, r.integer(0, Scalar::i32)});
  }
  const Value moved = r.add({.code = Opcode::shuffle,
                             .type = moved_as,
                             .shuffle = mode,
                             .args = {r.convert(source, moved_as), lanes}});
  return r.new_variable(r.convert(moved, type));
}

ScalarRef assume_uniform(ScalarRef value) {
  Recorder& r = in_groups({}, "assume_uniform");
  const Value promised = r.read(value);
  return r.new_variable(
      r.add({.code = Opcode::assume_uniform, .type = r.type_of(promised), .args = {promised}}));
}

}  // namespace detail
}  // namespace knap
