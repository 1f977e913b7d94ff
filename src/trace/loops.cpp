// Loops: `while_`, `range` and `parallel`.
#include <tuple>

#include "target/target_info.hpp"
#include "trace/ids.hpp"
#include "trace/recorder.hpp"

namespace knap::detail {

using ir::Opcode;
using ir::Value;
using tracing::FlatId;
using tracing::Recorder;

namespace {

/// A range widened to 64 bits, so that a step past the end cannot wrap a narrower counter. The
/// user's counter is `base + counter * sign`, where `base` and `sign` are both optional.
struct WideRange {
  Value begin;
  Value end;
  Value step;
  bool downward = false;
  Value sign = ir::no_value;
  Value base = ir::no_value;
  /// The same loop in a form that cannot overflow; see `ir::TripCountForm`.
  ir::TripCountForm rounds = {};
};

/// Sums of a few numbers up to this size cannot overflow.
constexpr int64_t far_from_overflow = int64_t{1} << 60;

Value is_within(Recorder& r, Value value, int64_t limit) {
  const Scalar type = r.type_of(value) == Scalar::u64 ? Scalar::u64 : Scalar::i64;
  const Value wide = r.convert(value, type);
  const Value lowest = r.integer(type == Scalar::u64 ? 0 : -limit, type);
  return r.compute(ScalarOp::bit_and, {r.compute(ScalarOp::le, {lowest, wide}),
                                       r.compute(ScalarOp::le, {wide, r.integer(limit, type)})});
}

/// The trip count. Unsigned arithmetic can hold the distance between any two bounds.
Value trip_count(Recorder& r, Value begin, Value end, Value step) {
  using enum ScalarOp;
  const auto compute = [&](ScalarOp op, Value a, Value b) { return r.compute(op, {a, b}); };
  const auto as_unsigned = [&](Value value) { return r.convert(value, Scalar::u64); };
  const Value is_downward = compute(lt, step, r.integer(0));
  const Scalar type = r.type_of(begin) == Scalar::u64 ? Scalar::u64 : Scalar::i64;
  begin = r.convert(begin, type);
  end = r.convert(end, type);
  const Value low = r.compute(select, {is_downward, end, begin});
  const Value high = r.compute(select, {is_downward, begin, end});
  const Value zero = r.integer(0, Scalar::u64);
  const Value one = r.integer(1, Scalar::u64);
  const Value size =
      r.compute(select, {is_downward, compute(sub, zero, as_unsigned(step)), as_unsigned(step)});
  const Value last = compute(sub, compute(sub, as_unsigned(high), as_unsigned(low)), one);
  const Value later_iterations = compute(min, compute(div, last, compute(max, size, one)),
                                         r.integer(far_from_overflow, Scalar::u64));
  const Value has_iterations = compute(bit_and, compute(lt, low, high), compute(ne, size, zero));
  return r.convert(r.compute(select, {has_iterations, compute(add, later_iterations, one), zero}),
                   Scalar::i64);
}

Value signed_distance(Recorder& r, Value begin, Value end) {
  const Value most = r.integer(int64_t{1} << 62, Scalar::u64);
  const auto distance = [&](Value from, Value to) {
    const Value exact = r.compute(ScalarOp::sub, {to, from});
    return r.convert(r.compute(ScalarOp::min, {exact, most}), Scalar::i64);
  };
  const Value upward = r.compute(ScalarOp::le, {begin, end});
  const Value up = distance(begin, end);
  const Value down = r.compute(ScalarOp::neg, {distance(end, begin)});
  return r.compute(ScalarOp::select, {upward, up, down});
}

WideRange widen(Recorder& r, Value begin, Value end, Value step) {
  WideRange range{r.convert(begin, Scalar::i64), r.convert(end, Scalar::i64), step};
  range.rounds = {
      .is_unneeded = r.compute(
          ScalarOp::bit_and, {r.compute(ScalarOp::bit_and, {is_within(r, begin, far_from_overflow),
                                                            is_within(r, end, far_from_overflow)}),
                              is_within(r, step, far_from_overflow)}),

      .end = trip_count(r, begin, end, step),
      .step = r.integer(1),
      .unit = step};
  if (r.type_of(begin) == Scalar::u64) {
    range.base = range.begin;
    range.begin = r.integer(0);
    range.end = signed_distance(r, begin, end);
  }
  if (const std::optional<int64_t> known = r.known(step)) {
    if (*known == 0) r.fail("the step of a range is 0");
    range.downward = *known < 0;
    return range;
  }
  // Mirror a range of unknown direction so that it runs upward. A step of 0 makes it empty.
  range.sign =
      r.compute(ScalarOp::max, {r.compute(ScalarOp::min, {step, r.integer(1)}), r.integer(-1)});
  for (Value* each : {&range.begin, &range.end, &range.step}) {
    *each = r.compute(ScalarOp::mul, {*each, range.sign});
  }
  // Older LLVM, which NVIDIA's OpenCL uses, divides by the step even if the loop never runs.
  range.step = r.compute(ScalarOp::select,
                         {r.compute(ScalarOp::eq, {step, r.integer(0)}), r.integer(1), range.step});
  range.rounds.unit = range.step;
  return range;
}

ScalarRef open(Recorder& r, const WideRange& range, Scalar type) {
  ir::TripCountForm rounds = range.rounds;
  if (rounds.begin == ir::no_value) rounds.begin = range.begin;
  Value counter = r.open({.code = Opcode::for_,
                          .type = Scalar::i64,
                          .downward = range.downward,
                          .args = {range.begin, range.end, range.step, rounds.is_unneeded,
                                   rounds.begin, rounds.end, rounds.step, rounds.unit}});
  if (range.sign != ir::no_value) counter = r.compute(ScalarOp::mul, {counter, range.sign});
  if (range.base != ir::no_value) counter = r.compute(ScalarOp::add, {counter, range.base});
  return r.new_variable(r.convert(counter, type));
}

FlatId nested(Recorder& r, FlatId outer, Value position, int64_t count) {
  const Value size = r.integer(count);
  const Value first = r.compute(ScalarOp::mul, {outer.position, size});
  return {r.compute(ScalarOp::add, {first, r.convert(position, Scalar::i64)}),
          r.compute(ScalarOp::mul, {outer.count, size})};
}

FlatId group_in(Recorder& r, Scope scope) {
  return scope == Scope::device ? tracing::flat_launch_id(r) : FlatId{r.integer(0), r.integer(1)};
}

FlatId item_in(Recorder& r, Scope scope) {
  const ir::LaunchForm& form = r.kernel.module.form;
  if (!form.grouped) return tracing::flat_launch_id(r);
  if (scope == Scope::subgroup) {
    return {r.convert(tracing::id_in_group(r, Opcode::lane), Scalar::i64),
            r.convert(tracing::lane_count(r), Scalar::i64)};
  }
  return nested(r, group_in(r, scope), tracing::id_in_group(r, Opcode::flat_local_id),
                form.items_per_group());
}

/// Neighbouring items take neighbouring iterations, so that a GPU's accesses coalesce.
void interleave(Recorder& r, WideRange& range, Scope scope) {
  const FlatId item = item_in(r, scope);
  const std::optional<int64_t> step = r.known(range.step);
  const std::optional<int64_t> items = r.known(item.count);
  // Neither factor of `items * step` may be large, unless the other is known to be small.
  const int64_t max_items = items                ? *items
                            : step && *step == 1 ? far_from_overflow
                                                 : int64_t{1} << 42;
  ir::TripCountForm& rounds = range.rounds;
  for (const Value is_small : {is_within(r, item.count, max_items),
                               is_within(r, range.step, far_from_overflow / max_items)})
    rounds.is_unneeded = r.compute(ScalarOp::bit_and, {rounds.is_unneeded, is_small});
  rounds.end = r.compute(ScalarOp::sub, {rounds.end, item.position});
  rounds.step = item.count;
  const Value skipped = r.compute(ScalarOp::mul, {item.position, range.step});
  range.begin = r.compute(ScalarOp::add, {range.begin, skipped});
  range.step = r.compute(ScalarOp::mul, {item.count, range.step});
}

/// Each subgroup takes one contiguous run of iterations, because a CPU finishes one subgroup's loop
/// before it starts the next.
void cut_into_runs(Recorder& r, WideRange& range, Scope scope) {
  const int lanes = r.kernel.target.subgroup_size;
  const FlatId subgroup =
      nested(r, group_in(r, scope), tracing::id_in_group(r, Opcode::subgroup_id),
             r.kernel.module.form.items_per_group() / lanes);
  const auto compute = [&](ScalarOp op, Value a, Value b) { return r.compute(op, {a, b}); };
  using enum ScalarOp;
  const Value width = r.integer(lanes);
  const Value items = compute(mul, subgroup.count, width);
  const Value lane = r.convert(tracing::id_in_group(r, Opcode::lane), Scalar::i64);
  // Returns this lane's part of [begin, end).
  const auto share = [&](Value begin, Value end) {
    const Value rounds = compute(sub, compute(max, end, begin), begin);
    const Value rounded_up = compute(add, rounds, compute(sub, items, r.integer(1)));
    const Value run = compute(mul, compute(div, rounded_up, items), width);
    const Value first = compute(add, begin, compute(mul, subgroup.position, run));
    const Value last = compute(min, compute(add, first, run), end);
    return std::pair(compute(add, first, lane), last);
  };
  const auto [first_iteration, end_iteration] = share(r.integer(0), range.rounds.end);
  range.rounds.begin = compute(add, range.begin, first_iteration);
  range.rounds.end = compute(sub, end_iteration, first_iteration);
  range.rounds.step = width;
  std::tie(range.begin, range.end) = share(range.begin, range.end);
  range.step = width;
}

}  // namespace

void begin_loop() { Recorder::current().open({.code = Opcode::loop}); }

void unroll_loop(int64_t factor) {
  Recorder& r = Recorder::current();
  constexpr int64_t largest = 1024;
  if (factor < 1 || factor > largest)
    r.fail("a loop cannot be unrolled {} times; give 1 to {}", factor, largest);
  r.function[r.regions[r.region].opener].index = static_cast<uint32_t>(factor);
}

void end_loop() { Recorder::current().close(); }

void abandon_loop(SourceLocation loop) noexcept {
  Recorder* r = Recorder::current_or_null();
  if (r == nullptr || r->deferred_error) return;
  try {
    r->fail(
        "a C++ break or return after this line leaves the symbolic loop at {}; use break_() or "
        "return_()",
        ir::to_string(loop));
  } catch (const Error& error) {
    r->deferred_error = error;
  }
}

ScalarRef begin_range(Scalar type, ScalarRef begin, ScalarRef end, ScalarRef step) {
  Recorder& r = Recorder::current();
  const Value first = r.read(begin, type);
  const Value last = r.read(end, type);
  const Value stride = r.read(step, Scalar::i64);
  const std::optional<int64_t> known = r.known(stride);
  if (ir::size_of(type) < 4 || (known != 1 && known != -1)) {
    return open(r, widen(r, first, last, stride), type);
  }
  return r.new_variable(r.open({.code = Opcode::for_,
                                .type = type,
                                .downward = known == -1,
                                .args = {first, last, r.convert(stride, type)}}));
}

ScalarRef begin_parallel_range(Scope scope, Scalar type, ScalarRef begin, ScalarRef end,
                               ScalarRef step) {
  Recorder& r = Recorder::current();
  if (scope != Scope::device) tracing::require_groups(r, "a group's or subgroup's parallel loop");
  const Value first = r.read(begin, type);
  const Value last = r.read(end, type);
  WideRange range = widen(r, first, last, r.read(step, Scalar::i64));

  const ir::LaunchForm& form = r.kernel.module.form;
  const Target& target = r.kernel.target;
  const bool whole_subgroups_on_cpu = execution_of(target) != Execution::gpu && form.grouped &&
                                      form.items_per_group() % target.subgroup_size == 0;
  if (whole_subgroups_on_cpu && scope != Scope::subgroup && r.known(range.step) == 1 &&
      r.kernel.module.math != Math::reproducible) {
    cut_into_runs(r, range, scope);
  } else {
    interleave(r, range, scope);
  }
  return open(r, range, type);
}

}  // namespace knap::detail
