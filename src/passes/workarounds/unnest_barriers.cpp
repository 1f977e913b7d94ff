#include "passes/workarounds/unnest_barriers.hpp"

#include "analysis/barrier_regions.hpp"
#include "passes/builder.hpp"
#include "passes/prepare/single_exit.hpp"

namespace knap::passes {
namespace {

bool is_group_barrier(const Op& op) {
  return op.code == Opcode::barrier && op.scope == Scope::workgroup;
}

bool has_conditional_barrier(const Function& kernel) {
  const ir::Regions regions(kernel);
  bool may_have_returned = false;
  for (Value v = 0; v < kernel.size(); ++v) {
    may_have_returned = may_have_returned || kernel[v].code == Opcode::return_;
    if (is_group_barrier(kernel[v]) && (may_have_returned || regions.parent(v) != no_value))
      return true;
  }
  return false;
}

/// Cuts a kernel into segments, at each barrier and at the edges of each region that holds one. A
/// segment runs under its region's flag. All items agree on how often such a region is entered,
/// since `check_collectives` has passed.
class Unnester : public Rewriter {
 public:
  explicit Unnester(const Function& kernel)
      : Rewriter(kernel),
        regions_(kernel),
        holds_barrier_(find_regions_with_barriers(kernel, regions_)),
        carriers_(kernel, no_value) {
    declare_across_segments();
    for (Value v = 0; v < source.size();) {
      location = source[v].location;
      if (is_cut(v)) {
        rewrite_cut(v++);
      } else {
        v = rewrite_segment(v);
      }
    }
  }

 private:
  /// An open region that holds a barrier. Its fields other than `opener` are slots.
  struct Frame {
    Value opener;
    Value is_active;
    /// For a branch: whether its other side runs. For a loop: whether it has not been left.
    Value goes_on;
    Value counter = no_value;
  };

  bool is_cut(Value v) const {
    const Op& op = source[v];
    if (op.closes_region()) return holds_barrier_[regions_.opener(v)];
    return is_group_barrier(op) || (op.opens_region() && holds_barrier_[v]);
  }

  /// Gives each value that outlives its segment a slot, and moves declarations to the top.
  void declare_across_segments() {
    ir::PerValue<Value> last_cut(source);
    Value cut = no_value;
    for (Value v = 0; v < source.size(); ++v) {
      if (is_cut(v)) cut = v;
      last_cut[v] = cut;
      for_each_input(source[v], [&](Value input) {
        const Op& op = source[input];
        const bool is_in_scope = last_cut[input] == cut || regions_.parent(input) == no_value;
        if (is_in_scope || is_cut(input) || map[input] != no_value) return;
        if (op.is_array() || (op.is_pure() && op.args.empty())) return copy(input);
        if (carriers_[input] == no_value) carriers_[input] = slot(constant(op.type, 0), op.name);
      });
    }
  }

  Value value_of(Value old) {
    if (carriers_[old] == no_value) return map[old];
    return source[old].code == Opcode::slot ? carriers_[old] : get(carriers_[old]);
  }

  Value is_active() {
    return frames_.empty() ? constant(Scalar::boolean, 1) : get(frames_.back().is_active);
  }
  Value both(Value a, Value b) { return binary(ScalarOp::bit_and, a, b); }

  Value is_in_range(const Op& loop, Value counter) {
    return binary(loop.downward ? ScalarOp::gt : ScalarOp::lt, counter, value_of(loop.args[1]));
  }

  void begin_loop(Value v) {
    const Op& op = source[v];
    Frame frame{v, no_value, no_value};
    Value is_entered = is_active();
    if (op.code == Opcode::for_) {
      frame.counter = slot(value_of(op.args[0]));
      is_entered = both(is_entered, is_in_range(op, get(frame.counter)));
    }
    frame.goes_on = slot(is_entered);
    add({.code = Opcode::loop});
    frame.is_active = slot(get(frame.goes_on));
    if (op.code == Opcode::for_) map[v] = get(frame.counter);
    frames_.push_back(frame);
  }

  void end_loop(const Frame& frame) {
    const Op& op = source[frame.opener];
    if (op.code == Opcode::for_) {
      const Value next = binary(ScalarOp::add, get(frame.counter), value_of(op.args[2]));
      set(frame.counter, next);
      set(frame.goes_on, both(get(frame.goes_on), is_in_range(op, next)));
    }
    add({.code = Opcode::barrier, .scope = Scope::workgroup});
    jump_if(unary(ScalarOp::bit_not, get(frame.goes_on)), Opcode::break_);
    end();
  }

  void rewrite_cut(Value v) {
    const Op& op = source[v];
    if (op.code == Opcode::barrier) {
      copy(v);
    } else if (op.code == Opcode::if_) {
      const Value condition = value_of(op.args[0]);
      frames_.push_back({v, slot(both(is_active(), condition)),
                         slot(both(is_active(), unary(ScalarOp::bit_not, condition)))});
    } else if (op.code == Opcode::else_) {
      frames_.back().is_active = frames_.back().goes_on;
    } else if (op.is_loop()) {
      begin_loop(v);
    } else {
      if (source[frames_.back().opener].is_loop()) end_loop(frames_.back());
      frames_.pop_back();
    }
  }

  bool leaves_segment(Value v) const {
    return source[v].is_jump() && holds_barrier_[regions_.loop_of(v)];
  }

  /// Clears the flag of each region that the jump leaves, and skips the rest of the segment.
  void rewrite_jump(Value v) {
    const Value no = constant(Scalar::boolean, 0);
    auto frame = frames_.rbegin();
    for (; frame->opener != regions_.loop_of(v); ++frame) set(frame->is_active, no);
    set(frame->is_active, no);
    if (source[v].code == Opcode::break_) set(frame->goes_on, no);
    add({.code = Opcode::break_});
  }

  void rewrite_statement(Value v) {
    if (leaves_segment(v)) return rewrite_jump(v);
    if (map[v] != no_value) return;
    Op op = source[v];
    for_each_input(op, [&](Value& input) { input = value_of(input); });
    if (carriers_[v] == no_value) {
      map[v] = add(std::move(op));
    } else if (op.code != Opcode::slot) {
      set(carriers_[v], add(std::move(op)));
    } else if (!op.args.empty()) {
      set(carriers_[v], op.args[0]);
    }
  }

  /// Returns the cut that ends the segment.
  Value rewrite_segment(Value first) {
    Value last = first;
    bool has_jump = false;
    for (; last < source.size() && !is_cut(last); ++last) has_jump |= leaves_segment(last);
    if (!frames_.empty()) begin_if(is_active());
    if (has_jump) add({.code = Opcode::loop});
    for (Value v = first; v < last; ++v) rewrite_statement(v);
    if (has_jump) {
      if (!source[last - 1].is_jump()) add({.code = Opcode::break_});
      end();
    }
    if (!frames_.empty()) end();
    return last;
  }

  ir::Regions regions_;
  ir::PerValue<bool> holds_barrier_;
  /// The slot that carries a value, or stands for a slot, from one segment to a later one.
  ir::PerValue<Value> carriers_;
  std::vector<Frame> frames_;
};

/// Gives each loop without a barrier an exit that looks divergent but is never taken.
Function with_varying_loops(const Function& kernel) {
  const ir::PerValue<bool> holds = find_regions_with_barriers(kernel, ir::Regions(kernel));
  Rewriter out(kernel);
  for (Value v = 0; v < kernel.size(); ++v) {
    out.copy(v);
    if (!kernel[v].is_loop() || holds[v]) continue;
    const Value id =
        out.add({.code = Opcode::flat_local_id, .type = Scalar::i32, .bits = INT32_MAX});
    out.jump_if(out.with_constant(ScalarOp::eq, id, INT32_MAX - 1), Opcode::break_);
  }
  return out.finish();
}

}  // namespace

void unnest_barriers(ir::Module& module) {
  if (!module.any_operation([](const Op& op) { return op.code == Opcode::barrier; })) return;
  Function& kernel = module.kernel();
  kernel = with_varying_loops(kernel);
  if (has_conditional_barrier(kernel))
    kernel = Unnester(with_single_exit(std::move(kernel))).finish();
}

}  // namespace knap::passes
