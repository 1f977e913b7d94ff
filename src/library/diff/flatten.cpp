// Inlines the user's functions, and turns jumps into flags that guard what they would skip.
#include "analysis/forwarding.hpp"
#include "library/diff/program.hpp"
#include "passes/prepare/contract.hpp"
#include "trace/lambdas.hpp"

namespace knap::library::diff {
namespace {

/// One copy of one function.
class Flattener {
 public:
  Flattener(Recorder& r, ir::Function& out, const ir::Function& source, Values arguments)
      : r_(r),
        out_(out),
        source_(source),
        regions_(source),
        arguments_(std::move(arguments)),
        map_(source, no_value),
        leaves_(source),
        has_jump_(source) {
    for (Value v = 0; v < source.size(); ++v) {
      if (source[v].is_jump()) note_jump(v);
    }
  }

  /// Returns the function's results.
  Values run() {
    const bool returns_early = std::ranges::count(source_.ops, Opcode::return_, &Op::code) > 1;
    if (returns_early) {
      for (const Scalar type : source_.results) results_.push_back(new_slot(type));
      exits_.push_back({new_slot(Scalar::boolean)});
    }
    copy_region(0, source_.size());
    if (returns_early)
      std::ranges::transform(results_, results_.begin(), [&](Value slot) { return get(slot); });
    return results_;
  }

  Value mapped(Value v) const { return map_[v]; }

 private:
  /// The flags of the function, or of one round of a loop.
  struct Exit {
    Value skips = no_value;
    Value stops = no_value;
  };

  void note_jump(Value jump) {
    const Value target = source_[jump].code == Opcode::return_ ? no_value : regions_.loop_of(jump);
    for (Value v = regions_.parent(jump); v != no_value; v = regions_.parent(v)) {
      if (source_[v].code == Opcode::else_) v = regions_.opener(v);
      has_jump_[v] = true;
      if (v == target) break;
      leaves_[v] = true;
    }
  }

  Value constant(Scalar type, uint64_t bits) { return out_.append({.type = type, .bits = bits}); }
  Value new_slot(Scalar type) {
    return out_.append({.code = Opcode::slot, .type = type, .args = {constant(type, 0)}});
  }
  Value get(Value slot) {
    return out_.append({.code = Opcode::get, .type = out_[slot].type, .args = {slot}});
  }
  void raise(Value flag) {
    if (flag != no_value)
      out_.append({.code = Opcode::set, .args = {flag, constant(Scalar::boolean, 1)}});
  }

  Op translated(Value v) const {
    Op op = source_[v];
    ir::for_each_input(op, [&](Value& input) { input = map_[input]; });
    return op;
  }

  void copy_region(Value begin, Value end) {
    int guards = 0;
    for (Value v = begin; v < end; ++v) {
      const Op& op = source_[v];
      if (op.is_jump()) {
        jump(translated(v));
        break;
      }
      if (!op.opens_region()) {
        copy_operation(v);
        continue;
      }
      op.is_loop() ? copy_loop(v) : copy_branch(v);
      const bool may_leave = leaves_[v];
      v = regions_.end(v);
      if (!may_leave || v + 1 == end) continue;
      const Value goes_on = out_.append({.code = Opcode::compute,
                                         .type = Scalar::boolean,
                                         .operation = ScalarOp::bit_not,
                                         .args = {get(exits_.back().skips)}});
      out_.append({.code = Opcode::if_, .args = {goes_on}, .location = op.location});
      if (++guards > static_cast<int>(tracing::max_nesting))
        fail_at(
            r_, op,
            "a function that is differentiated has more than {} early exits in a row; use a loop",
            tracing::max_nesting);
    }
    while (guards-- > 0) out_.append({.code = Opcode::end});
  }

  void jump(const Op& op) {
    if (op.code == Opcode::continue_) return raise(exits_.back().skips);
    if (op.code == Opcode::return_ && exits_.empty())
      return results_.assign(op.args.begin(), op.args.end());
    for (size_t i = 0; i < op.args.size(); ++i)
      out_.append({.code = Opcode::set, .args = {results_[i], op.args[i]}});
    for (const Exit& exit :
         std::span(exits_).last(op.code == Opcode::return_ ? exits_.size() : 1)) {
      raise(exit.skips);
      raise(exit.stops);
    }
  }

  void copy_branch(Value v) {
    out_.append(translated(v));
    const Value middle = regions_.close(v);
    copy_region(v + 1, middle);
    if (source_[middle].code == Opcode::else_) {
      out_.append(source_[middle]);
      copy_region(middle + 1, regions_.end(v));
    }
    out_.append({.code = Opcode::end});
  }

  void copy_loop(Value v) {
    map_[v] = out_.append(translated(v));
    const Exit exit =
        has_jump_[v] ? Exit{new_slot(Scalar::boolean), new_slot(Scalar::boolean)} : Exit{};
    exits_.push_back(exit);
    const Value first = out_.size();
    copy_region(v + 1, regions_.end(v));
    exits_.pop_back();
    const auto stops = [&](const Op& op) {
      return op.code == Opcode::set && op.args[0] == exit.stops;
    };
    if (std::any_of(out_.ops.begin() + first, out_.ops.end(), stops)) {
      out_.append(
          {.code = Opcode::if_, .args = {get(exit.stops)}, .location = source_[v].location});
      out_.append({.code = Opcode::break_, .location = source_[v].location});
      out_.append({.code = Opcode::end});
    }
    out_.append({.code = Opcode::end});
  }

  void copy_operation(Value v) {
    Op op = translated(v);
    if (op.code == Opcode::parameter && !arguments_.empty()) {
      map_[v] = arguments_[op.index];
    } else if (op.code == Opcode::result && inlined_.contains(source_[v].args[0])) {
      map_[v] = inlined_[source_[v].args[0]][op.index];
    } else if (op.code == Opcode::call && is_inlined(op)) {
      ir::Function callee = callee_of(r_, op);
      passes::fix_fusions(callee);
      if (out_.ops.size() + callee.ops.size() > ir::max_operations)
        fail_at(r_, op,
                "with its Functions inlined to be differentiated, this has more than {} "
                "operations; give one a rule",
                ir::max_operations);
      inlined_[v] = Flattener(r_, out_, callee, {op.args.begin(), op.args.end()}).run();
    } else {
      map_[v] = out_.append(std::move(op));
    }
  }

  bool is_inlined(Op& call) const {
    const ir::Function& callee = callee_of(r_, call);
    if (callee.derivative.library_body == nullptr && !callee.derivative.has_users_rule())
      return true;
    if (!call.pure && tracing::has_effect(r_.kernel.module, callee))
      fail_at(r_, call, "the Function {:?} has a rule, so it may run again, and must not print",
              r_.kernel.module.texts[callee.name]);
    return false;
  }

  Recorder& r_;
  ir::Function& out_;
  const ir::Function& source_;
  const ir::Regions regions_;
  const Values arguments_;
  ir::PerValue<Value> map_;
  /// For a statement: a jump inside leaves it; a jump inside leaves it or belongs to it.
  ir::PerValue<bool> leaves_, has_jump_;
  std::vector<Exit> exits_;
  Values results_;
  std::map<Value, Values> inlined_;
};

/// Replaces the reads of slots whose values are known. A local array of structs becomes one array
/// for each type of scalar, so that a float's derivative never shares one with an integer.
void simplify(Program& program) {
  const ir::Function source = std::move(program.function);
  const ir::PerValue<Value> forwarded = analysis::find_forwarded_values(source);
  std::map<Value, std::set<Scalar>> types;
  for (const Op& op : source.ops) {
    for (const Value arg : op.args) {
      if (source[arg].code == Opcode::allocate)
        types[arg].insert(op.is_access() ? op.type : Scalar::none);
    }
  }
  ir::Function& out = program.function = source.header();
  ir::PerValue<Value> map(source);
  std::map<std::pair<Value, Scalar>, Value> parts;
  for (Value v = 0; v < source.size(); ++v) {
    Op op = source[v];
    ir::for_each_input(op, [&](Value& input) { input = map[input]; });
    if (op.is_access() && parts.contains({source[v].args[0], op.type}))
      op.args[0] = parts[{source[v].args[0], op.type}];
    if (op.code == Opcode::allocate && op.space == ir::Space::local &&
        !types[v].contains(Scalar::none)) {
      for (const Scalar each : types[v]) {
        op.type = each;
        parts[{v, each}] = out.append(op);
      }
    } else {
      map[v] = forwarded[v] != v ? map[forwarded[v]] : out.append(std::move(op));
    }
  }
  for (Value& each : program.results) each = map[each];
}

}  // namespace

void flatten(Recorder& r, Program& program) {
  ir::Function source = std::move(program.function);
  // The results count as uses of their products.
  Op uses{.code = Opcode::return_};
  for (const Value each : program.results) uses.args.push_back(each);
  source.append(std::move(uses));
  passes::fix_fusions(source);
  source.ops.back().args = {};
  program.function = source.header();
  Flattener flattener(r, program.function, source, {});
  flattener.run();
  for (Value& each : program.results) each = flattener.mapped(each);
  simplify(program);
}

}  // namespace knap::library::diff
