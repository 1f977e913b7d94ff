#include "passes/cpu/predicate.hpp"

#include <algorithm>
#include <ranges>

#include "analysis/barrier_regions.hpp"
#include "analysis/uniformity.hpp"
#include "passes/lower/shuffles.hpp"

namespace knap::passes {
namespace {

using O = ScalarOp;

/// Finds the divergent jumps, which must become mask updates, and the regions that they leave.
struct MaskedJumps {
  MaskedJumps(const Function& function, const ir::Regions& regions, const Uniformity& uniformity,
              int lanes)
      : masked(function), escapes(function), exits(function), continues(function) {
    const ir::PerValue<bool> has_barrier = find_regions_with_barriers(function, regions);
    for (Value v = 0; v < function.size(); ++v) {
      const Op& op = function[v];
      if (!op.is_jump()) continue;
      const Value target = op.code == Opcode::return_ ? no_value : regions.loop_of(v);
      // A loop with a barrier runs once for the whole group, so a jump in it needs a mask even if a
      // whole subgroup takes the jump.
      const bool group_runs_it = target != no_value && has_barrier[target];
      masked[v] =
          group_runs_it ? uniformity.of(v) != Uniform::group : lanes > 1 && uniformity.varies(v);
      if (!masked[v]) continue;
      for (Value r = regions.parent(v); r != target; r = regions.parent(r)) {
        escapes[function[r].code == Opcode::else_ ? regions.opener(r) : r] = true;
        exits[r] = true;
      }
      if (target == no_value) {
        returns = true;
      } else {
        (op.code == Opcode::break_ ? exits : continues)[target] = true;
      }
    }
  }

  ir::PerValue<bool> masked;
  /// Marks each branch or loop that a masked jump leaves on its way to an outer target.
  ir::PerValue<bool> escapes;
  /// Mark each loop that some lanes leave, or skip the rest of an iteration of, while others go on.
  ir::PerValue<bool> exits;
  ir::PerValue<bool> continues;
  bool returns = false;
};

class Predicator : public Rewriter {
 public:
  Predicator(ir::Module& module, const Function& function, int lanes)
      : Rewriter(function),
        module_(module),
        lanes_(lanes),
        regions_(function),
        uniformity_(module, function),
        jumps_(function, regions_, uniformity_, lanes),
        homes_(function),
        last_read_(function),
        mask_name_(module.add_text("active")) {
    for (Value v = 0; v < function.size(); ++v) {
      if (function[v].code == Opcode::get) last_read_[function[v].args[0]] = v;
    }
    mask_ = initial_mask(module, &function == &module.kernel());
    frames_.push_back({.entry_mask = mask_, .top_mask = mask_});
    if (jumps_.returns) {
      frames_[0].staying = slot(mask_, mask_name_);
      for (const Scalar type : function.results) results_.push_back(slot(constant(type, 0)));
    }
    for (Value v = 0; v < function.size(); ++v) rewrite(v);
    close_extra_branches();
    if (results_.empty()) return;
    for (Value& result : results_) result = get(result);
    add({.code = Opcode::return_, .args = results_});
  }

 private:
  /// The function, or an open branch or loop of the source.
  struct Frame {
    Value opener = no_value;
    Value entry_mask;
    /// The mask at the frame's top level, outside any nested branch.
    Value top_mask = no_value;
    /// Slots that hold masks: the lanes that have not left the loop or function, and the lanes that
    /// are still in the current iteration.
    Value staying = no_value;
    Value in_iteration = no_value;
    /// Set for a divergent branch.
    Value condition = no_value;
    bool has_end = true;
    /// How many `if (any(mask))` branches are open. They close with the frame.
    int extra_branches = 0;
  };

  /// The mask and the loop under which a slot was declared.
  struct Home {
    Value mask;
    Value loop;
  };

  bool varies(Value old) const { return lanes_ > 1 && uniformity_.varies(old); }
  Value any(Value mask) {
    return add({.code = Opcode::any, .type = Scalar::boolean, .args = {mask}});
  }
  Value both(Value a, Value b) { return binary(O::bit_and, a, b); }
  Value lane() {
    return add({.code = Opcode::lane, .type = Scalar::i32, .bits = static_cast<uint64_t>(lanes_)});
  }

  /// The innermost loop among the first `count` frames, or else the function.
  size_t jump_frame(size_t count) const {
    size_t f = count - 1;
    while (f > 0 && !source[frames_[f].opener].is_loop()) --f;
    return f;
  }

  Value initial_mask(const ir::Module& module, bool is_kernel) {
    if (!is_kernel && lanes_ > 1) return parameter({.type = Scalar::boolean, .name = mask_name_});
    const int items = module.form.items_per_group();
    if (!module.form.grouped || items % lanes_ == 0) return constant(Scalar::boolean, 1);
    const Value subgroup = add({.code = Opcode::subgroup_id,
                                .type = Scalar::i32,
                                .bits = static_cast<uint64_t>(items / lanes_) + 1});
    return with_constant(O::lt, binary(O::add, with_constant(O::mul, subgroup, lanes_), lane()),
                         items);
  }

  void close_extra_branches() {
    for (int& open = frames_.back().extra_branches; open > 0; --open) end();
  }

  /// Whether running a side of a branch with an empty mask is harmless, and cheaper than a test.
  bool is_trivial(Value side) const {
    constexpr Value max_operations = 8;
    if (regions_.close(side) - side > max_operations) return false;
    return std::all_of(source.ops.begin() + side + 1, source.ops.begin() + regions_.close(side),
                       [](const Op& op) {
                         return op.code == Opcode::constant || op.is_arithmetic() ||
                                op.code == Opcode::get || op.code == Opcode::set || op.is_jump();
                       });
  }

  void begin_side(Value side, Value condition) {
    Frame& frame = frames_.back();
    mask_ = frame.top_mask = both(frame.entry_mask, condition);
    suggest_name(mask_, mask_name_);
    frame.has_end = !is_trivial(side);
    if (frame.has_end) begin_if(any(mask_));
  }

  void begin_loop(Value v) {
    const Op op = mapped(v);
    const bool bounds_vary =
        std::ranges::any_of(source[v].args, [&](Value arg) { return varies(arg); });
    Frame frame{.opener = v, .entry_mask = mask_};
    if (bounds_vary || jumps_.exits[v]) frame.staying = slot(mask_, mask_name_);
    if (bounds_vary) {
      // Counting from 0 keeps the count uniform, and gives the counter the stride of its start.
      const Value count = slot(integer(op.type, 0));
      add({.code = Opcode::loop});
      const Value counted = get(count);
      map[v] = binary(O::add, op.args[0], counted);
      suggest_name(map[v], op.name);
      mask_ = both(get(frame.staying), binary(op.downward ? O::gt : O::lt, map[v], op.args[1]));
      set(frame.staying, mask_);
      jump_if(unary(O::bit_not, any(mask_)), Opcode::break_);
      set(count, binary(O::add, counted, op.args[2]));
    } else {
      map[v] = add(op);
      if (frame.staying != no_value) mask_ = get(frame.staying);
      if (jumps_.exits[v] && jumps_.continues[v])
        jump_if(unary(O::bit_not, any(mask_)), Opcode::break_);
    }
    if (jumps_.continues[v]) frame.in_iteration = slot(mask_, mask_name_);
    frame.top_mask = mask_;
    frames_.push_back(frame);
  }

  /// Removes from the mask the lanes that jumped out of the statement that has just closed.
  void drop_jumped_lanes() {
    Frame& here = frames_.back();
    const Frame& target = frames_[jump_frame(frames_.size())];
    const Value left = get(target.in_iteration != no_value ? target.in_iteration : target.staying);
    mask_ = here.top_mask = &here == &target ? left : both(mask_, left);
    if (&here == &target && frames_.size() > 1 && here.in_iteration == no_value) {
      jump_if(unary(O::bit_not, any(mask_)), Opcode::break_);
    } else {
      begin_if(any(mask_));
      ++here.extra_branches;
    }
  }

  void end_region() {
    close_extra_branches();
    const Frame frame = frames_.back();
    frames_.pop_back();
    if (frame.has_end) end();
    mask_ = frame.entry_mask;
    if (jumps_.escapes[frame.opener]) drop_jumped_lanes();
  }

  void masked_jump(const Op& jump) {
    const size_t target = jump.code == Opcode::return_ ? 0 : jump_frame(frames_.size());
    const auto remove_lanes = [&](Value lanes) {
      if (lanes != no_value) set(lanes, both(get(lanes), unary(O::bit_not, mask_)));
    };
    for (size_t f = target; f < frames_.size(); ++f) {
      remove_lanes(frames_[f].in_iteration);
      if (jump.code != Opcode::continue_) remove_lanes(frames_[f].staying);
    }
    for (size_t i = 0; i < jump.args.size(); ++i)
      set(results_[i], select(mask_, jump.args[i], get(results_[i])));
    // A jump at a loop's top level is in no branch whose end would test for an empty mask, so the
    // loop must end here.
    const Frame& here = frames_.back();
    if (frames_.size() > 1 && source[here.opener].is_loop() && here.in_iteration == no_value)
      add({.code = Opcode::break_});
  }

  /// Whether an assignment must blend, because inactive lanes can still read the slot.
  bool needs_blend(Value slot) const {
    const Home home = homes_[slot];
    if (!varies(slot) || home.mask == mask_) return false;
    const size_t f = jump_frame(frames_.size());
    const Frame& loop = frames_[f];
    const bool inactive_have_left_for_good =
        f > 0 && loop.in_iteration == no_value && loop.top_mask == mask_ &&
        loop.entry_mask == home.mask && frames_[jump_frame(f)].opener == home.loop &&
        last_read_[slot] < regions_.end(loop.opener);
    return !inactive_have_left_for_good;
  }

  Value access(Value v) {
    Op op = mapped(v);
    const Value array = source[v].args[0];
    if (source[array].space == ir::Space::local && varies(array)) {
      const Value first = with_constant(O::mul, op.args[1], lanes_, true);
      op.args[1] = binary(O::add, first, convert(lane(), type_of(first)), true);
    }
    if (varies(v)) op.guard = mask_;
    return add(std::move(op));
  }

  /// A vector unit has only one kind of shuffle: a permutation by a vector of lane numbers.
  Value shuffle(Value v, Op op) {
    if (!varies(source[v].args[0])) return op.args[0];
    op.args[1] = source_lane(*this, op, lane(), lanes_);
    op.shuffle = ir::Shuffle::index;
    return add(std::move(op));
  }

  Value call(Value v, Op op) {
    std::vector<ir::Parameter>& parameters = module_.functions[op.index].parameters;
    for (size_t i = 0; i < op.args.size(); ++i) {
      if (varies(source[v].args[i])) parameters[i].is_uniform = false;
      if (!parameters[i].is_uniform) continue;
      op.args[i] = add({.code = Opcode::assume_uniform,
                        .type = type_of(op.args[i]),
                        .args = {op.args[i]},
                        .guard = mask_});
    }
    op.args.push_back(mask_);
    return add(std::move(op));
  }

  Value statement(Value v) {
    Op op = mapped(v);
    if (lanes_ == 1) return add(std::move(op));
    switch (op.code) {
      case Opcode::slot: homes_[v] = {mask_, frames_[jump_frame(frames_.size())].opener}; break;
      case Opcode::set:
        if (needs_blend(source[v].args[0])) op.args[1] = select(mask_, op.args[1], get(op.args[0]));
        break;
      case Opcode::allocate:
        if (varies(v)) op.bits *= static_cast<uint64_t>(lanes_);  // the lanes' copies interleave
        break;
      case Opcode::shuffle: return shuffle(v, std::move(op));
      case Opcode::ballot:
      case Opcode::any: op.args[0] = both(op.args[0], mask_); break;
      case Opcode::assume_uniform:
      case Opcode::raw: op.guard = mask_; break;
      case Opcode::call: return call(v, std::move(op));
      case Opcode::result:
        if (varies(v)) break;
        return add(
            {.code = Opcode::assume_uniform, .type = op.type, .args = {add(op)}, .guard = mask_});
      default: break;
    }
    return add(std::move(op));
  }

  void rewrite(Value v) {
    const Op& op = source[v];
    location = op.location;
    if (op.code == Opcode::if_) {
      frames_.push_back({.opener = v, .entry_mask = mask_});
      if (!varies(op.args[0])) return copy(v);
      frames_.back().condition = map[op.args[0]];
      begin_side(v, frames_.back().condition);
    } else if (op.code == Opcode::else_) {
      close_extra_branches();
      const Frame& frame = frames_.back();
      mask_ = frame.entry_mask;
      if (frame.condition == no_value) return copy(v);
      if (frame.has_end) end();
      begin_side(v, unary(O::bit_not, frame.condition));
    } else if (op.is_loop()) {
      begin_loop(v);
    } else if (op.code == Opcode::end) {
      end_region();
    } else if (jumps_.masked[v]) {
      masked_jump(mapped(v));
    } else {
      map[v] = op.is_access() ? access(v) : statement(v);
    }
  }

  ir::Module& module_;
  int lanes_;
  ir::Regions regions_;
  Uniformity uniformity_;
  MaskedJumps jumps_;
  ir::PerValue<Home> homes_;
  ir::PerValue<Value> last_read_;
  ir::Text mask_name_;
  Value mask_;
  std::vector<Frame> frames_;
  ir::Operands results_;
};

}  // namespace

void predicate(ir::Module& module, int lanes) {
  // A parameter is uniform until a call shows otherwise.
  for (Function& callee : std::span(module.functions).first(module.functions.size() - 1)) {
    for (ir::Parameter& p : callee.parameters)
      p.is_uniform = lanes > 1 && p.role != ir::Role::array;
  }
  // Callers go first, because each function's analysis needs its callees unconverted.
  for (Function& function : module.functions | std::views::reverse)
    function = Predicator(module, function, lanes).finish();
}

}  // namespace knap::passes
