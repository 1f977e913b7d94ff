#include "passes/optimise/unroll_loops.hpp"

namespace knap::passes {
namespace {

class Unroller : public Rewriter {
 public:
  explicit Unroller(const Function& function)
      : Rewriter(function), regions_(function), must_stay_(function) {
    for (Value v = 0; v < function.size(); ++v) {
      const Op& op = function[v];
      if (op.code == Opcode::break_ || op.code == Opcode::continue_)
        must_stay_[regions_.loop_of(v)] = true;
      if (op.code != Opcode::allocate || op.space != ir::Space::shared) continue;
      for (Value outer = regions_.parent(v); outer != no_value; outer = regions_.parent(outer))
        must_stay_[outer] = true;
    }
    copy_range(0, function.size(), 1);
  }

 private:
  /// `copies` is how often the enclosing loops repeat these operations.
  void copy_range(Value first, Value stop, int64_t copies) {
    // Nested factors multiply, and no compiler gains from more code than this.
    constexpr int64_t most_operations = 200'000;
    for (Value v = first; v < stop; ++v) {
      const Op& op = source[v];
      const int64_t inside = copies * (op.index + 1);
      if (asks_to_be_unrolled(op) && !must_stay_[v] &&
          inside * (regions_.end(v) - v) <= most_operations) {
        unroll(v, inside);
        v = regions_.end(v);
      } else {
        copy(v);
      }
    }
  }

  /// Unsigned arithmetic can hold the distance between any two bounds.
  Value trip_count(const Op& loop) {
    using O = ScalarOp;
    const Scalar word = ir::unsigned_of_size(ir::size_of(loop.type));
    const Value low = loop.args[loop.downward ? 1 : 0];
    const Value high = loop.args[loop.downward ? 0 : 1];
    const Value distance = convert(binary(O::sub, binary(O::max, low, high), low), word);
    const Value step = convert(loop.downward ? unary(O::neg, loop.args[2]) : loop.args[2], word);
    if (bits(step) == 1) return distance;
    const Value rest = convert(with_constant(O::ne, binary(O::rem, distance, step), 0), word);
    return binary(O::add, binary(O::div, distance, step), rest);
  }

  void unroll(Value v, int64_t copies) {
    const Op loop = mapped(v);
    const int64_t factor = loop.index;
    const Value trips = trip_count(loop);
    const Scalar word = type_of(trips);
    const auto begin_loop = [&](Value from, Value to) {
      return add({.code = Opcode::for_,
                  .type = word,
                  .args = {from, to, integer(word, 1)},
                  .location = loop.location});
    };
    const auto advanced = [&](Value counter, Value steps) {
      return binary(ScalarOp::add, counter,
                    binary(ScalarOp::mul, convert(steps, loop.type), loop.args[2]));
    };
    const auto copy_body = [&](Value counter) {
      map[v] = counter;
      copy_range(v + 1, regions_.end(v), copies);
    };

    const Value blocks = with_constant(ScalarOp::div, trips, factor);
    const bool is_one_block = bits(blocks) == 1;
    const Value block = is_one_block ? integer(word, 0) : begin_loop(integer(word, 0), blocks);
    const Value first = advanced(loop.args[0], with_constant(ScalarOp::mul, block, factor));
    for (int64_t k = 0; k < factor; ++k) copy_body(advanced(first, integer(word, k)));
    if (!is_one_block) end();
    if (bits(trips) == factor) return;
    copy_body(
        advanced(loop.args[0], begin_loop(with_constant(ScalarOp::mul, blocks, factor), trips)));
    end();
  }

  const ir::Regions regions_;
  ir::PerValue<bool> must_stay_;
};

}  // namespace

Function unroll_loops(const Function& function) { return Unroller(function).finish(); }

}  // namespace knap::passes
