#include "passes/lower/lower_launch.hpp"
#include "passes/cpu/interior.hpp"
#include "passes/cpu/pair_vectors.hpp"
#include "passes/lower/launch_rewriter.hpp"
#include "passes/prepare/single_exit.hpp"
#include "target/target_info.hpp"

namespace knap::passes {
namespace {

using enum ScalarOp;
using ir::Role;

Value begin_for(LaunchRewriter& out, Value begin, Value end, int step, std::string name,
                bool is_main = false) {
  const Op loop{.code = Opcode::for_,
                .type = Scalar::i64,
                .pure = is_main,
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

/// The items of one job. They are counted by their flat position over the dimension that the run
/// goes along and the dimensions that are merged into it.
class Run {
 public:
  Run(LaunchRewriter& out, Value job, Value length, int merged, int lanes)
      : out_(out), along_(out.last - merged), lanes_(lanes), pitch_(out.integer(Scalar::i64, 1)) {
    Position extents = out.counts;
    extents[along_] = out.divide_rounding_up(extents[along_], length);
    for (int d = along_ + 1; d <= out.last; ++d)
      pitch_ = out.binary(mul, pitch_, std::exchange(extents[d], out.integer(Scalar::i64, 1)));
    row_ = out.unflatten(job, extents);
    const Value count = out.counts[along_];
    begin_ = out.named(out.binary(min, out.binary(mul, row_[along_], length), count), "begin");
    end_ = out.named(out.binary(min, out.binary(add, begin_, length), count), "end");
  }

  /// The main loop runs whole vectors of the interior, with no mask. A second copy of the body runs
  /// the items on either side, so a long body gets only that one.
  void lower() {
    constexpr Value longest_to_unmask = 150;
    constexpr Value longest_to_simplify = 3000;
    const Value size = out_.source.size();
    if (size > longest_to_simplify) return run_any(flat(begin_), flat(end_), true);
    Interior interior(out_, row_, along_, lanes_ == 1 || along_ < out_.last);
    if (!interior.is_simpler() && (lanes_ == 1 || size > longest_to_unmask))
      return run_any(flat(begin_), flat(end_), true);

    const auto [from, to] = interior.within(begin_, end_);
    // Rounding up keeps the vectors as aligned as the run's start is.
    const Value first =
        from == begin_
            ? flat(begin_)
            : out_.named(
                  out_.binary(min, whole_vectors(out_.with_constant(add, flat(from), lanes_ - 1)),
                              flat(end_)),
                  "inner");
    const Value rest = out_.named(out_.binary(max, first, whole_vectors(flat(to))), "rest");
    // Unless the loop is empty, its bounds are whole already. This shows that to later passes.
    const Value inner = begin_loop(whole_vectors(first), whole_vectors(rest), true);
    interior.copy_body(position_of(inner), inner);
    out_.end();
    if (from == begin_) return run_any(rest, flat(end_), false);
    const Value side =
        begin_for(out_, out_.integer(Scalar::i64, 0), out_.integer(Scalar::i64, 2), 1, "side");
    const Value is_left = out_.with_constant(eq, side, 0);
    const Value begin = out_.select(is_left, flat(begin_), rest);
    run_any(begin, out_.select(is_left, first, flat(end_)), false);
    out_.end();
  }

 private:
  /// No launch has more items than the variant allows, and saying so keeps positions narrow.
  Value flat(Value id) {
    return out_.with_constant(min, out_.binary(mul, id, pitch_), out_.max_count(1));
  }
  Value whole_vectors(Value count) { return out_.with_constant(bit_and, count, -lanes_); }

  /// Returns each lane's flat position.
  Value begin_loop(Value begin, Value end, bool is_main) {
    const Value first = begin_for(out_, begin, end, lanes_, "first", is_main);
    const Value lane = out_.add(
        {.code = Opcode::lane, .type = Scalar::i32, .bits = static_cast<uint64_t>(lanes_)});
    return out_.binary(add, first, out_.convert(lane, Scalar::i64));
  }

  void run_any(Value begin, Value end, bool is_main) {
    const Value position = begin_loop(begin, end, is_main);
    if (lanes_ > 1) out_.begin_if(out_.binary(lt, position, end));
    out_.copy_body(position_of(position));
    if (lanes_ > 1) out_.end();
    out_.end();
  }

  /// A vector unit cannot divide integers. Positions within a run are under 2^21, and for those a
  /// product of floats is exact enough.
  Value quotient(Value position, Value divisor) {
    const auto real = [&](Value v) {
      return out_.convert(out_.convert(v, Scalar::i32), Scalar::f32);
    };
    const auto constant = [&](float value) {
      return out_.constant(Scalar::f32, ir::to_bits(value));
    };
    const Value inverse = out_.binary(div, constant(1), real(divisor));
    const Value middle = out_.binary(add, real(position), constant(0.5F));
    // Adding 2^23 leaves the integer part in the low bits, after rounding to the nearest.
    const Value below = out_.binary(sub, out_.binary(mul, middle, inverse), constant(0.5F));
    const Value bits = out_.bit_cast(out_.binary(add, below, constant(0x1.8p23F)), Scalar::i32);
    return out_.convert(out_.with_constant(bit_and, bits, (1 << 21) - 1), Scalar::i64);
  }

  Position position_of(Value position) {
    Position id = row_;
    if (out_.bits(pitch_) == 1) {
      id[along_] = position;
      return id;
    }
    Value left = out_.binary(sub, position, flat(begin_));
    for (int d = out_.last; d > along_; --d) {
      const Value above = quotient(left, out_.counts[d]);
      id[d] = out_.with_constant(bit_and,
                                 out_.binary(sub, left, out_.binary(mul, above, out_.counts[d])),
                                 max_merged_items - 1);
      left = above;
    }
    id[along_] = out_.binary(add, begin_, left);
    return id;
  }

  LaunchRewriter& out_;
  const int along_;
  const int lanes_;
  /// The items for each step along the run.
  Value pitch_;
  Position row_{};
  Value begin_;
  Value end_;
};

void lower_jobs(LaunchRewriter& out, const Variant& variant, int lanes) {
  const int64_t max_jobs = out.max_count(out.form.items_per_group());
  const Value first = out.size_parameter(Role::first_job, "first_job", 0, 0, max_jobs);
  const Value end = out.size_parameter(Role::end_job, "end_job", 0, 0, max_jobs);
  if (out.form.grouped) {
    copy_group(out, out.unflatten(begin_for(out, first, end, 1, "group"), out.counts));
  } else {
    const Value run_length = out.size_parameter(Role::run_length, "run_length", ir::run_length_word,
                                                lanes, max_run_length);
    for (int d = out.last - variant.merged + 1; d <= out.last; ++d)
      out.counts[d] =
          out.with_constant(min, out.counts[d], variant.merges_only_ones ? 1 : max_merged_items);
    Run(out, begin_for(out, first, end, 1, "job"), run_length, variant.merged, lanes).lower();
  }
  out.end();
}

}  // namespace

int lower_launch_for_cpu(ir::Module& module, const Target& target, const Variant& variant) {
  const Function body = with_single_exit(std::move(module.kernel()));
  LaunchRewriter out(module, body, target, variant);
  const int vectors =
      target.subgroup_size > 1 && !module.form.grouped && gains_from_paired_vectors(body) ? 2 : 1;
  if (execution_of(target) == Execution::sequential) {
    lower_sequentially(out);
  } else {
    lower_jobs(out, variant, vectors * target.subgroup_size);
  }
  module.kernel() = out.finish();
  return vectors;
}

}  // namespace knap::passes
