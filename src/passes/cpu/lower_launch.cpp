#include "passes/lower/lower_launch.hpp"
#include "passes/lower/launch_rewriter.hpp"
#include "passes/prepare/single_exit.hpp"
#include "target/target_info.hpp"

namespace knap::passes {
namespace {

using enum ScalarOp;
using ir::Role;

Value begin_for(LaunchRewriter& out, Value begin, Value end, int step, std::string name) {
  const Op loop{.code = Opcode::for_,
                .type = Scalar::i64,
                .args = {begin, end, out.integer(Scalar::i64, step)}};
  return out.named(out.add(loop), std::move(name));
}

/// The barrier after a group's body lets the next group reuse the shared memory. It also makes the
/// enclosing loops run once for the group rather than once for each subgroup.
void copy_group(LaunchRewriter& out, const Position& group) {
  out.copy_body(group);
  out.add({.code = Opcode::barrier, .scope = Scope::workgroup});
}

void lower_sequentially(LaunchRewriter& out) {
  const std::string_view stem = out.form.grouped ? "group" : "item";
  Position id{};
  for (int d = 0; d <= out.last; ++d) {
    id[d] = begin_for(out, out.integer(Scalar::i64, 0), out.counts[d], 1,
                      out.last == 0 ? std::string(stem) : fmt::format("{}{}", stem, d));
  }
  out.form.grouped ? copy_group(out, id) : out.copy_body(id);
  for (int d = 0; d <= out.last; ++d) out.end();
}

void lower_run(LaunchRewriter& out, Value job, Value run_length, int lanes) {
  Position extents = out.counts;
  extents[out.last] = out.divide_rounding_up(extents[out.last], run_length);
  Position item = out.unflatten(job, extents);
  const Value start = out.binary(mul, item[out.last], run_length);
  const Value count = out.counts[out.last];
  const Value begin = out.named(out.binary(min, start, count), "begin");
  const Value end = out.named(out.binary(min, out.binary(add, begin, run_length), count), "end");
  const Value lane = out.convert(
      out.add({.code = Opcode::lane, .type = Scalar::i32, .bits = static_cast<uint64_t>(lanes)}),
      Scalar::i64);

  // A short body is duplicated: one loop runs whole vectors with no mask, and another runs the
  // remainder.
  constexpr Value longest_to_copy = 150;
  Value rest = begin;
  if (out.source.size() <= longest_to_copy) {
    rest = out.named(out.binary(max, begin, out.with_constant(bit_and, end, -lanes)), "rest");
    item[out.last] = out.binary(add, begin_for(out, begin, rest, lanes, "first"), lane);
    out.copy_body(item);
    out.end();
  }
  item[out.last] = out.binary(add, begin_for(out, rest, end, lanes, "first"), lane);
  out.begin_if(out.binary(lt, item[out.last], end));
  out.copy_body(item);
  out.end();
  out.end();
}

void lower_jobs(LaunchRewriter& out, int lanes) {
  const int64_t max_jobs = out.max_count(out.form.items_per_group());
  const Value first = out.size_parameter(Role::first_job, "first_job", 0, 0, max_jobs);
  const Value end = out.size_parameter(Role::end_job, "end_job", 0, 0, max_jobs);
  if (out.form.grouped) {
    copy_group(out, out.unflatten(begin_for(out, first, end, 1, "group"), out.counts));
  } else {
    const Value run_length = out.size_parameter(Role::run_length, "run_length", ir::run_length_word,
                                                lanes, max_run_length);
    lower_run(out, begin_for(out, first, end, 1, "job"), run_length, lanes);
  }
  out.end();
}

}  // namespace

void lower_launch_for_cpu(ir::Module& module, const Target& target, const Variant& variant) {
  const Function body = with_single_exit(std::move(module.kernel()));
  LaunchRewriter out(module, body, target, variant);
  if (execution_of(target) == Execution::sequential) {
    lower_sequentially(out);
  } else {
    lower_jobs(out, target.subgroup_size);
  }
  module.kernel() = out.finish();
}

}  // namespace knap::passes
