// Reverse mode. A *sweep* runs a region forwards, and then walks its operations backwards. A branch
// or a loop in it gets sweeps of its own, which start from a snapshot of what it read.
#include <ranges>
#include "analysis/uniformity.hpp"
#include "library/diff/checkpoints.hpp"
#include "library/diff/modes.hpp"
#include "library/diff/needs.hpp"
#include "library/diff/shuffles.hpp"
#include "library/policies/policies.hpp"

namespace knap::library::diff {
namespace {

class ReverseMode : Replay {
 public:
  ReverseMode(Recorder& recorder, const Program& given, TwinMemory* memory = nullptr)
      : Replay(recorder, given, Mode::reverse),
        regions_(f),
        dependences_(f, active),
        adjoint_(f),
        twin_(f, no_value),
        memory_(memory) {}

  void run_kernel() {
    const Range all{0, f.size()};
    sweep(all, dependences_.needs_of(all));
  }

  Outcome run(const Values& seeds) {
    const Range all{0, f.size()};
    has_strong_zeros_ = !gains_from_plain_products();
    const Snapshots snapshots = run_forwards(all, {all, std::vector<bool>(f.ops.size(), true), {}});
    Outcome outcome{results(), {}};
    outcome.derivatives = gradient(seeds, snapshots);
    if (std::exchange(has_strong_zeros_, true)) return outcome;

    outcome.derivatives = unless_nan(outcome.derivatives, [&] {
      return gradient(seeds, run_forwards(all, dependences_.needs_of(all)));
    });
    return outcome;
  }

 private:
  /// What a statement finds as it begins.
  struct Snapshot {
    Needs needs;
    /// The value of each slot that matters, and a copy of each such array that changes.
    std::map<Value, Value> state = {};
    /// For a loop: a slot that counts its rounds.
    Value rounds = no_value;
  };
  using Snapshots = std::map<Value, Snapshot>;

  /// Plain products differ only by giving a NaN, so derivatives without one stand.
  Values unless_nan(const Values& plain, const std::function<Values()>& with_strong_zeros) {
    Values slots;
    Values tested;
    for (const Value each : plain) {
      slots.push_back(each == no_value ? no_value : new_slot(each));
      if (each == no_value) continue;
      // A GPU tests two numbers at once, and a CPU adds them faster.
      if (runs_on_cores(r.kernel.target) && !tested.empty() &&
          r.type_of(tested.back()) == r.type_of(each)) {
        tested.back() = sum_of(r, tested.back(), each);
      } else {
        tested.push_back(each);
      }
    }
    Value has_nan = r.constant(Scalar::boolean, 0);
    for (const Value each : tested)
      has_nan = r.compute(ScalarOp::bit_or, {has_nan, r.compute(ScalarOp::ne, {each, each})});
    r.open({.code = Opcode::if_, .args = {has_nan}});
    const Values careful = with_strong_zeros();
    for (size_t i = 0; i < slots.size(); ++i) {
      if (slots[i] != no_value) set(slots[i], careful[i]);
    }
    r.close();
    for (Value& each : slots) each = each == no_value ? no_value : get(each);
    return slots;
  }

  /// A loop repays a second copy of the code. All items could not enter that copy together, and it
  /// would take local memory of its own.
  bool gains_from_plain_products() const {
    const auto resists = [](const Op& op) {
      return op.is_collective() || op.code == Opcode::allocate;
    };
    return r.kernel.target.dialect != Dialect::interpreted &&
           std::ranges::any_of(f.ops, &Op::is_loop) && std::ranges::none_of(f.ops, resists) &&
           f.size() < 1000;
  }

  Values gradient(const Values& seeds, const Snapshots& snapshots) {
    for (size_t i = 0; i < seeds.size(); ++i) add_to_adjoint(program.results[i], seeds[i]);
    walk_backwards({0, f.size()}, snapshots);
    Values found(program.inputs, no_value);
    for (Value v = 0; v < f.size(); ++v) {
      if (f[v].code == Opcode::parameter && f[v].index < program.inputs)
        found[f[v].index] = take_adjoint(v);
    }
    return found;
  }

  Range statement_at(Value opener) const { return {opener, regions_.end(opener) + 1}; }

  /// Without the test that ends the loop.
  Range body_of_loop(Value loop) const {
    const Value end = regions_.end(loop);
    return {loop + 1,
            f[end - 2].code == Opcode::break_ && regions_.loop_of(end - 2) == loop ? end - 3 : end};
  }

  bool has_reversed(Range range) const {
    return std::ranges::any_of(std::views::iota(range.begin, range.end),
                               [&](Value v) { return dependences_.is_reversed(v); });
  }

  void replay_needed(Range range, const Needs& needs) {
    for (Value v = range.begin; v < range.end; ++v) {
      if (needs.has(v)) replay(v);
    }
  }

  void sweep(Range range, const Needs& needs) { walk_backwards(range, run_forwards(range, needs)); }

  Snapshots run_forwards(Range range, const Needs& needs) {
    Snapshots snapshots;
    for (Value v = range.begin; v < range.end; ++v) {
      if (f[v].code == Opcode::allocate && active[v]) clear_array(r, twin_[v] = r.add(twin_of(v)));
      const Range statement = f[v].opens_region() ? statement_at(v) : Range{v, v + 1};
      if (f[v].opens_region() && has_reversed(statement)) {
        Snapshot& snapshot = snapshots.emplace(v, snapshot_before(statement, range)).first->second;
        if (f[v].is_loop()) snapshot.rounds = new_slot(r.integer(0));
        replay(v);
        if (f[v].is_loop())
          set(snapshot.rounds, r.compute(ScalarOp::add, {get(snapshot.rounds), r.integer(1)}));
        replay_needed({v + 1, statement.end}, needs);
      } else {
        replay_needed(statement, needs);
      }
      v = statement.end - 1;
    }
    return snapshots;
  }

  Snapshot snapshot_before(Range statement, Range sweep) {
    Snapshot snapshot{dependences_.needs_of(statement)};
    for (const Value each : snapshot.needs.state) {
      if (f[each].code == Opcode::slot) {
        snapshot.state[each] = get(map[each]);
      } else if (dependences_.is_written_in(each, {statement.begin, sweep.end})) {
        snapshot.state[each] = new_copies(r, map[each], 1);
        save_array(r, map[each], snapshot.state[each], r.integer(0));
      }
    }
    return snapshot;
  }

  void walk_backwards(Range range, const Snapshots& snapshots) {
    for (Value v = range.end - 1; v >= range.begin; --v) {
      if (f[v].code == Opcode::end) {
        v = regions_.opener(v);
        if (snapshots.contains(v)) reverse_statement(v, snapshots.at(v));
      } else if (memory_ != nullptr && is_repeatable(v)) {
        const Value end = v + 1;
        while (v > range.begin && is_repeatable(v - 1)) --v;
        reverse_stretch({v, end});
      } else {
        reverse_operation(v);
      }
    }
    flush();
  }

  bool is_twin_load(Value v) const {
    return f[v].code == Opcode::load && f[f[v].args[0]].code == Opcode::parameter;
  }

  /// Whether reversing it changes only adjoint variables, once additions to twins are put off.
  bool is_repeatable(Value v) const {
    const Op& op = f[v];
    return op.code != Opcode::end && (!dependences_.is_reversed(v) || is_twin_load(v) ||
                                      !(op.is_access() || op.is_collective()));
  }

  /// A kernel cannot be reversed twice, since it changes memory, so it tries plain products for a
  /// stretch at a time.
  void reverse_stretch(Range stretch) {
    std::map<Value, Value> before;
    Values loads;
    int products = 0;
    for (Value v = stretch.end - 1; v >= stretch.begin; --v) {
      if (!dependences_.is_reversed(v)) continue;
      if (is_twin_load(v)) loads.push_back(v);
      products +=
          f[v].code == Opcode::call ||
                  (f[v].code == Opcode::compute && !is_linear(f[v]) &&
                   std::ranges::none_of(f[v].args,
                                        [&](Value arg) { return f[arg].code == Opcode::constant; }))
              ? 1
              : 0;
      for (const Value each : f[v].code == Opcode::call ? results_of(f, v) : Values{v})
        before[each] = no_value;
      for (const Value each : f[v].args) before[each] = no_value;
    }
    if (products < 4 || r.kernel.target.dialect == Dialect::interpreted) {
      for (Value v = stretch.end - 1; v >= stretch.begin; --v) reverse_operation(v);
      return;
    }
    std::map<Value, std::optional<ScalarRef>> variables;
    for (auto& [v, value] : before) {
      variables[v] = adjoint_[v];
      value = take_adjoint(v);
    }
    std::vector<bool> is_unchanged;
    const auto attempt = [&](bool has_strong_zeros) {
      has_strong_zeros_ = has_strong_zeros;
      for (const auto& [v, value] : before) add_to_adjoint(v, value);
      for (Value v = stretch.end - 1; v >= stretch.begin; --v) {
        if (!is_twin_load(v)) reverse_operation(v);
      }
      Values after;
      is_unchanged.clear();
      for (const auto& [v, value] : before) {
        const Value now = take_adjoint(v);
        is_unchanged.push_back(now == value);
        after.push_back(now == value ? no_value : now);
      }
      return after;
    };
    const Values after = unless_nan(attempt(false), [&] { return attempt(true); });
    for (size_t i = 0; const auto& [v, variable] : variables) {
      if (is_unchanged[i] || after[i] != no_value) adjoint_[v] = variable;
      if (after[i] != no_value)
        variable ? r.write(*variable, after[i]) : add_to_adjoint(v, after[i]);
      ++i;
    }
    for (const Value each : loads) reverse_operation(each);
  }

  void flush() {
    if (memory_ != nullptr) memory_->flush();
  }

  void reverse_statement(Value opener, const Snapshot& snapshot) {
    const Range statement = statement_at(opener);
    flush();
    // An adjoint that the statement adds to must be declared outside it.
    for (Value v = statement.begin; v < statement.end; ++v) {
      for (const Value each : f[v].args) {
        if (each < opener && active[each] && !f[each].is_array() && !adjoint_[each])
          adjoint_[each] = r.new_variable(or_zero(no_value, f[each].type));
      }
    }
    std::map<Value, Value> outer;
    for (const auto& [each, saved] : snapshot.state) {
      if (f[each].space == ir::Space::shared) {
        restore_array(r, map[each], saved, r.integer(0));
      } else {
        outer[each] = std::exchange(map[each], f[each].is_array() ? saved : new_slot(saved));
      }
    }
    f[opener].is_loop() ? reverse_loop(opener, snapshot) : reverse_branch(opener, snapshot.needs);
    for (const auto& [each, before] : outer) map[each] = before;
  }

  void reverse_branch(Value branch, const Needs& needs) {
    for (Value arm = branch; f[arm].code != Opcode::end; arm = regions_.close(arm)) {
      replay(arm);
      sweep({arm + 1, regions_.close(arm)}, needs);
    }
    replay(regions_.end(branch));
  }

  void reverse_loop(Value loop, const Snapshot& snapshot) {
    const Needs& needs = snapshot.needs;
    const Range body = body_of_loop(loop);
    if (dependences_.only_adds(needs.range)) {
      // In their own order, the rounds carry along whatever else they change.
      replay(loop);
      sweep(body, needs);
      return replay_needed({body.end, needs.range.end}, needs);
    }
    Values carried;
    for (const Value each : needs.state) {
      if (dependences_.is_written_in(each, needs.range)) carried.push_back(map[each]);
    }
    const auto enter = [&](Value round) {
      if (f[loop].code != Opcode::for_) return;
      const Op head = translated(loop);
      map[loop] = r.compute(
          ScalarOp::add,
          {head.args[0], r.compute(ScalarOp::mul, {r.convert(round, head.type), head.args[2]})});
    };
    r.kernel.location = f[loop].location;
    visit_backwards(
        r, carried, get(snapshot.rounds), most_rounds(loop),
        [&](Value round) {
          enter(round);
          replay_needed(body, needs);
        },
        [&](Value round) {
          enter(round);
          sweep(body, needs);
        });
  }

  std::optional<int64_t> most_rounds(Value loop) const {
    if (f[loop].code != Opcode::for_) return std::nullopt;
    const std::optional<int64_t> begin = r.known(map[f[loop].args[0]]),
                                 end = r.known(map[f[loop].args[1]]);
    const auto is_small = [](int64_t n) { return n > -(1 << 30) && n < 1 << 30; };
    if (!begin || !end || !is_small(*begin) || !is_small(*end)) return std::nullopt;
    return std::abs(*end - *begin);
  }

  void add_to_adjoint(Value v, Value share) {
    if (share == no_value || !active[v]) return;
    if (const std::optional<ScalarRef> known = adjoint_[v]) {
      const Value sum = r.read(*known);
      const bool is_zero = r.function[sum].code == Opcode::constant && r.function[sum].bits == 0;
      r.write(*known, is_zero ? share : r.compute(ScalarOp::add, {sum, share}));
    } else {
      adjoint_[v] = r.new_variable(share);
    }
  }

  Value take_adjoint(Value v) {
    const std::optional<ScalarRef> known = std::exchange(adjoint_[v], std::nullopt);
    return known ? r.read(*known) : no_value;
  }

  Value access_twin(Value access, Opcode code, Value stored = no_value) {
    const Op& op = f[access];
    Op twin{.code = code,
            .type = derivative_type(op.type),
            .args = {twin_[op.args[0]], map[op.args[1]]},
            .guard = op.guard == no_value ? no_value : map[op.guard]};
    if (stored != no_value) twin.args.push_back(stored);
    return r.add(std::move(twin));
  }

  void reverse_operation(Value v) {
    const Op& op = f[v];
    if (!dependences_.is_reversed(v)) return;
    if (op.location.line() != 0) r.kernel.location = op.location;
    if (op.code == Opcode::compute || op.code == Opcode::call) return pull(v);
    if (op.code == Opcode::barrier) {
      flush();
      replay(v);
    } else if (op.is_access() && f[op.args[0]].code == Opcode::parameter) {
      const TwinAccess access{v, op, map[op.args[1]], translated(v).guard};
      if (op.code == Opcode::load) return memory_->add(access, take_adjoint(v));
      if (op.args.size() > 2) add_to_adjoint(op.args[2], memory_->take(access));
    } else if (op.code == Opcode::shuffle) {
      if (const Value share = take_adjoint(v); share != no_value)
        add_to_adjoint(op.args[0],
                       unshuffled(r, op.shuffle, share, map[op.args[1]], is_uniform(op.args[1])));
    } else if (is_join(op)) {
      add_to_adjoint(op.args[1], take_adjoint(v));
    } else if (op.code == Opcode::store) {
      add_to_adjoint(op.args[2], access_twin(v, Opcode::load));
      access_twin(v, Opcode::store, or_zero(no_value, op.type));
    } else if (op.code == Opcode::load) {
      if (const Value share = take_adjoint(v); share != no_value)
        access_twin(v, Opcode::store, sum_of(r, access_twin(v, Opcode::load), share));
    } else if (op.code == Opcode::set) {
      const std::optional<ScalarRef> of_slot = adjoint_[op.args[0]];
      if (!of_slot) return;
      add_to_adjoint(op.args[1], r.read(*of_slot));
      r.write(*of_slot, or_zero(no_value, f[op.args[0]].type));
    } else if (op.code == Opcode::get || op.code == Opcode::slot ||
               op.code == Opcode::assume_uniform) {
      add_to_adjoint(op.args[0], take_adjoint(v));
    }
  }

  bool is_uniform(Value v) {
    if (!uniformity_) uniformity_.emplace(r.kernel.module, f);
    return !uniformity_->varies(v);
  }

  void pull(Value v) {
    const Op& op = f[v];
    Values cotangents;
    for (const Value each : op.code == Opcode::call ? results_of(f, v) : Values{v})
      cotangents.push_back(take_adjoint(each));
    if (std::ranges::count(cotangents, no_value) == std::ssize(cotangents)) return;
    std::vector<bool> wanted;
    for (const Value each : op.args) wanted.push_back(active[each]);
    // These two forms let a product be fused into the sum of the adjoint.
    if (op.is(ScalarOp::mul) && op.args[0] == op.args[1]) {
      cotangents[0] = sum_of(r, cotangents[0], cotangents[0]);
      wanted[1] = false;
    } else if (const std::optional<ScalarRef> known = adjoint_[op.args.back()];
               known && op.is(ScalarOp::sub)) {
      r.write(*known, r.compute(ScalarOp::sub, {r.read(*known), cotangents[0]}));
      return add_to_adjoint(op.args[0], cotangents[0]);
    }
    Evaluated at = evaluated(v);
    at.has_strong_zeros = has_strong_zeros_;
    const Values shares = pull_through(r, at, cotangents, wanted);
    for (size_t i = 0; i < shares.size(); ++i) {
      if (wanted[i] && !is_linear(op)) report_new_nan(shares[i], cotangents);
      add_to_adjoint(op.args[i], shares[i]);
    }
  }

  void report_new_nan(Value share, const Values& cotangents) {
    if (share == no_value || r.kernel.target.dialect != Dialect::interpreted) return;
    Value is_fine = r.compute(ScalarOp::eq, {share, share});
    for (const Value each : cotangents) {
      if (each != no_value)
        is_fine = r.compute(ScalarOp::bit_or, {is_fine, r.compute(ScalarOp::ne, {each, each})});
    }
    r.require(is_fine, "the gradient first becomes NaN here, going backwards", {});
  }

  const ir::Regions regions_;
  const Dependences dependences_;
  ir::PerValue<std::optional<ScalarRef>> adjoint_;
  /// For an active array: the array of its adjoints.
  ir::PerValue<Value> twin_;
  TwinMemory* memory_;
  std::optional<analysis::Uniformity> uniformity_;
  bool has_strong_zeros_ = true;
};

}  // namespace

Outcome run_reverse(Recorder& r, const Program& program, const Values& cotangents) {
  return ReverseMode(r, program).run(cotangents);
}

void reverse_kernel(Recorder& r, const Program& program, TwinMemory& memory) {
  ReverseMode(r, program, &memory).run_kernel();
}

}  // namespace knap::library::diff
