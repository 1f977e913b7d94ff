// Loops: `while_`, `range` and `parallel`.
#include "trace/ids.hpp"
#include "trace/recorder.hpp"

namespace knap::detail {

using ir::Code;
using ir::Value;
using trace::Rank;
using trace::Recorder;

namespace {

/// A range in 64 bits, where a step cannot carry a narrower counter round past its end. The user's
/// counter is `base + counter * sign`; either may be absent.
struct WideRange {
  Value begin;
  Value end;
  Value step;
  bool downward = false;
  Value sign = ir::no_value;
  Value base = ir::no_value;
};

Value signed_distance(Recorder& r, Value begin, Value end) {
  const Value most = r.integer(int64_t{1} << 62, Scalar::u64);
  const auto distance = [&](Value from, Value to) {
    const Value exact = r.compute(Operation::sub, {to, from});
    return r.convert(r.compute(Operation::min, {exact, most}), Scalar::i64);
  };
  const Value upward = r.compute(Operation::le, {begin, end});
  const Value up = distance(begin, end);
  const Value down = r.compute(Operation::neg, {distance(end, begin)});
  return r.compute(Operation::select, {upward, up, down});
}

WideRange widen(Recorder& r, Value begin, Value end, Value step) {
  WideRange range{r.convert(begin, Scalar::i64), r.convert(end, Scalar::i64), step};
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
      r.compute(Operation::max, {r.compute(Operation::min, {step, r.integer(1)}), r.integer(-1)});
  for (Value* each : {&range.begin, &range.end, &range.step}) {
    *each = r.compute(Operation::mul, {*each, range.sign});
  }
  // Older LLVM, which NVIDIA's OpenCL has, divides by the step even where there are no rounds.
  range.step = r.compute(Operation::select, {r.compute(Operation::eq, {step, r.integer(0)}),
                                             r.integer(1), range.step});
  return range;
}

Place open(Recorder& r, const WideRange& range, Scalar type) {
  Value counter = r.open({.code = Code::for_,
                          .type = Scalar::i64,
                          .downward = range.downward,
                          .args = {range.begin, range.end, range.step}});
  if (range.sign != ir::no_value) counter = r.compute(Operation::mul, {counter, range.sign});
  if (range.base != ir::no_value) counter = r.compute(Operation::add, {counter, range.base});
  return r.new_variable(r.convert(counter, type));
}

Rank nested(Recorder& r, Rank outer, Value position, int64_t count) {
  const Value size = r.integer(count);
  const Value first = r.compute(Operation::mul, {outer.position, size});
  return {r.compute(Operation::add, {first, r.convert(position, Scalar::i64)}),
          r.compute(Operation::mul, {outer.count, size})};
}

Rank group_in(Recorder& r, Scope scope) {
  return scope == Scope::device ? trace::flat_launch_id(r) : Rank{r.integer(0), r.integer(1)};
}

Rank item_in(Recorder& r, Scope scope) {
  const ir::LaunchForm& form = r.kernel.module.form;
  if (!form.grouped) return trace::flat_launch_id(r);
  if (scope == Scope::subgroup) {
    return {r.convert(trace::id_in_group(r, Code::lane), Scalar::i64),
            r.convert(trace::lane_count(r), Scalar::i64)};
  }
  return nested(r, group_in(r, scope), trace::id_in_group(r, Code::flat_local_id),
                form.items_per_group());
}

/// Neighbouring items take neighbouring rounds, so that a GPU's accesses coalesce.
void interleave(Recorder& r, WideRange& range, Scope scope) {
  const Rank item = item_in(r, scope);
  const Value skipped = r.compute(Operation::mul, {item.position, range.step});
  range.begin = r.compute(Operation::add, {range.begin, skipped});
  range.step = r.compute(Operation::mul, {item.count, range.step});
}

/// Each subgroup takes one unbroken run, since a CPU runs its whole loop before the next one's.
void cut_into_runs(Recorder& r, WideRange& range, Scope scope) {
  const int lanes = r.kernel.target.subgroup_size;
  const Rank subgroup = nested(r, group_in(r, scope), trace::id_in_group(r, Code::subgroup_id),
                               r.kernel.module.form.items_per_group() / lanes);
  const auto compute = [&](Operation op, Value a, Value b) { return r.compute(op, {a, b}); };
  using enum Operation;
  const Value width = r.integer(lanes);
  const Value items = compute(mul, subgroup.count, width);
  const Value rounds = compute(sub, compute(max, range.end, range.begin), range.begin);
  const Value rounded_up = compute(add, rounds, compute(sub, items, r.integer(1)));
  const Value run = compute(mul, compute(div, rounded_up, items), width);
  const Value first = compute(add, range.begin, compute(mul, subgroup.position, run));
  range.end = compute(min, compute(add, first, run), range.end);
  range.begin = compute(add, first, r.convert(trace::id_in_group(r, Code::lane), Scalar::i64));
  range.step = width;
}

}  // namespace

void begin_loop() { Recorder::current().open({.code = Code::loop}); }

void end_loop() { Recorder::current().close(); }

void abandon_loop(Here loop) noexcept {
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

Place begin_range(Scalar type, Place begin, Place end, Place step) {
  Recorder& r = Recorder::current();
  const Value first = r.read(begin, type);
  const Value last = r.read(end, type);
  const Value stride = r.read(step, Scalar::i64);
  const std::optional<int64_t> known = r.known(stride);
  if (ir::size_of(type) < 4 || (known != 1 && known != -1)) {
    return open(r, widen(r, first, last, stride), type);
  }
  return r.new_variable(r.open({.code = Code::for_,
                                .type = type,
                                .downward = known == -1,
                                .args = {first, last, r.convert(stride, type)}}));
}

Place begin_parallel_range(Scope scope, Scalar type, Place begin, Place end, Place step) {
  Recorder& r = Recorder::current();
  if (scope != Scope::device) trace::require_groups(r, "a group's or subgroup's parallel loop");
  const Value first = r.read(begin, type);
  const Value last = r.read(end, type);
  WideRange range = widen(r, first, last, r.read(step, Scalar::i64));

  const ir::LaunchForm& form = r.kernel.module.form;
  const Target& target = r.kernel.target;
  const bool whole_subgroups_on_cpu = target.knap_traits.execution != Execution::gpu &&
                                      form.grouped &&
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
