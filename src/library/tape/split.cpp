#include "library/tape/split.hpp"

#include "trace/ids.hpp"
#include "trace/references.hpp"

namespace knap::library::tape {
namespace {

using analysis::Uniform;

/// Copies a flat kernel into a trace, keeping each item's own elements in variables.
class Rewriter {
 public:
  Rewriter(Recorder& recorder, const KernelFacts& given)
      : r(recorder),
        raw{recorder},
        facts(given),
        f(given.kernel.function),
        accesses(given.accesses),
        map(f, no_value) {}
  Rewriter(const Rewriter&) = delete;
  Rewriter& operator=(const Rewriter&) = delete;
  virtual ~Rewriter() = default;

 protected:
  /// `op` is the access `v`, or stands for it, with operands in the trace. Returns its value.
  virtual Value access(Value v, const Op& op) = 0;
  virtual void other(Value v) { replay(v); }

  void rewrite() {
    for (Value v = 0; v < f.size(); ++v) {
      if (f[v].location.line() != 0) r.kernel.location = f[v].location;
      if (v == facts.kernel.body_begin) load_own_elements();
      if (!accesses.is_visible(v)) {
        other(v);
      } else if (accesses.array_of(v).is_own) {
        use_own_element(v);
      } else {
        map[v] = access(v, translated(v));
      }
    }
    each_own_field([&](const FieldUse& field, Value slot, Op place) {
      if (!field.is_stored) return;
      place.code = Opcode::store;
      place.args.push_back(raw.get(slot));
      access(field.first_access, place);
    });
  }

  Op translated(Value v) const {
    Op op = f[v];
    ir::for_each_input(op, [&](Value& input) { input = map[input]; });
    return op;
  }

  void replay(Value v) {
    const Op& op = f[v];
    if (op.closes_region()) r.close(op.code == Opcode::end);
    if (op.code == Opcode::end) return;
    map[v] = op.code == Opcode::parameter ? parameters[op.index]
             : op.code == Opcode::slot    ? raw.slot(map[op.args[0]])
             : op.opens_region()          ? r.open(translated(v))
                                          : r.add(translated(v));
  }

  Recorder& r;
  const RawOps raw;
  const KernelFacts& facts;
  const ir::Function& f;
  const Accesses& accesses;
  ir::PerValue<Value> map;
  Values parameters;

 private:
  /// Calls `use(field, slot, access)` where the item's element exists.
  template <class Use>
  void each_own_field(Use use) {
    const auto indexing = [&](ScalarOp operation, Value a, Value b) {
      return r.add({.code = Opcode::compute,
                    .type = Scalar::i64,
                    .operation = operation,
                    .addressing = true,
                    .args = {a, b}});
    };
    for (const auto& [array, view] : accesses.arrays) {
      if (!view.is_own) continue;
      const ViewTraits& traits = facts.traits.views[view.view];
      Value position = no_value, exists = no_value;
      for (uint32_t d = 0, extent = f[array].index + 1; d < facts.kernel.ids.size();
           ++d, extent += 2) {
        const Value id = map[facts.kernel.ids[d]];
        const Value step = indexing(ScalarOp::mul, id, parameters[extent + 1]);
        position = d == 0 ? step : indexing(ScalarOp::add, position, step);
        if (traits.holds_launch) continue;
        const Value is_inside = raw(ScalarOp::lt, id, parameters[extent]);
        exists = d == 0 ? is_inside : raw(ScalarOp::bit_and, exists, is_inside);
      }
      r.kernel.location = f[view.accesses[0]].location;
      raw.only_if(exists, [&, &array = array, &view = view] {
        for (const auto& [offset, field] : view.fields) {
          const int size = ir::size_of(field.type);
          const Value index =
              indexing(ScalarOp::add,
                       indexing(ScalarOp::mul, position, r.integer(traits.layout->size / size)),
                       r.integer(offset / size));
          use(field, own_.at({array, offset}),
              Op{.code = Opcode::load, .type = field.type, .args = {map[array], index}});
        }
      });
    }
  }

  void load_own_elements() {
    for (const auto& [array, view] : accesses.arrays) {
      for (const auto& [offset, field] : view.fields)
        own_[{array, offset}] = raw.slot(r.constant(field.type, 0));
    }
    each_own_field([&](const FieldUse& field, Value slot, Op place) {
      place.may_be_unwritten = true;
      if (!field.is_replaced) raw.set(slot, access(field.first_access, place));
    });
  }

  void use_own_element(Value v) {
    const Op op = translated(v);
    const Value slot = own_.at({f[v].args[0], accesses.offsets[v]});
    if (op.guard != no_value) r.add({.code = Opcode::probe, .guard = op.guard});
    if (op.code == Opcode::store) return raw.set(slot, op.args[2]);
    map[v] = raw.get(slot);
  }

  std::map<std::pair<Value, int64_t>, Value> own_;
};

class LoggingRewriter final : Rewriter {
 public:
  LoggingRewriter(Recorder& recorder, const KernelFacts& given) : Rewriter(recorder, given) {
    adopt_module(r, facts.traced);
    parameters = declare_parameters(r, facts.traced, true);
    const LogArguments arguments = declare_log(r, true);
    attempt_ = tracing::add_parameter(r, {.type = Scalar::i32}, "_attempt");
    log_.emplace(r, facts.log, arguments);
  }

  void run() {
    rewrite();
    if (!facts.log.has_chains) return;
    r.kernel.location = facts.traced.location;
    r.require(
        raw(ScalarOp::bit_or, log_.value().has_fitted(), is_not(Attempt::recorded)),
        "this kernel's loops need a longer log for their gradient than when they were recorded; "
        "make the tape once outside the recording with the largest case, and record again",
        {});
  }

 private:
  Value is_not(Attempt which) const {
    return raw.with(ScalarOp::ne, attempt_, static_cast<int>(which));
  }

  Value access(Value v, const Op& op) override {
    const Value value = r.add(op);
    const auto place = facts.logged.find(v);
    if (place != facts.logged.end() && op.code != Opcode::store)
      log_.value().write(value, place->second);
    return value;
  }

  void other(Value v) override {
    raw.only_if(f[v].code == Opcode::print ? is_not(Attempt::repeated) : no_value,
                [&] { replay(v); });
  }

  Value attempt_;
  std::optional<LogCursor> log_;
};

class Splitter final : Rewriter {
 public:
  Splitter(Recorder& recorder, const KernelFacts& given) : Rewriter(recorder, given) {
    r.function.ops.clear();
    r.function.parameters.clear();
    for (const ir::Parameter& each : f.parameters)
      parameters.push_back(add_parameter(each.type, each.space));
    for (int i = 0; i < first_twin; ++i)
      extra_.push_back(i == log_words ? add_parameter(Scalar::u32, ir::Space::global)
                                      : add_parameter(Scalar::i64, ir::Space::none));
    for (const auto& [array, use] : accesses.arrays) declare(array, use);
    log_.emplace(
        r, facts.log,
        LogArguments{extra_[log_words], extra_[log_size], extra_[log_item], extra_[log_items]});
  }

  SplitKernel run() {
    rewrite();
    out_.program.function = r.function;
    return std::move(out_);
  }

 private:
  Value add_parameter(Scalar type, ir::Space space) {
    const auto index = static_cast<uint32_t>(r.function.parameters.size());
    r.function.parameters.push_back(
        {.type = type, .space = space, .is_uniform = index < f.parameters.size()});
    return r.add({.code = Opcode::parameter, .type = type, .space = space, .index = index});
  }

  /// A shared array in a loop is the same memory in each round, so all are declared first.
  void declare(Value array, const ArrayUse& use) {
    if (use.view < 0) {
      Op plain = f[array];
      plain.managed = false;
      map[array] = r.add(plain);
    }
    for (const Value each : use.accesses) {
      if (const auto [known, is_new] = twins_.try_emplace({array, f[each].type}); is_new) {
        known->second = add_parameter(f[each].type, f[array].space);
        out_.twins.push_back({array, known->second, f[each].type});
      }
      if (!use.is_own && is_tapped(each) && accesses.homes[each] != each)
        hoisted_[accesses.homes[each]].push_back(each);
    }
  }

  /// The integers of a view never depend on an input, since storing a float's bits there is
  /// refused.
  bool is_tapped(Value v) const { return ir::is_float(f[v].type) || accesses.array_of(v).view < 0; }
  Value twin_of(Value v) const { return twins_.at({f[v].args[0], f[v].type}); }

  void other(Value v) override {
    const Op& op = f[v];
    if (const auto loads = hoisted_.find(v); loads != hoisted_.end()) {
      for (const Value each : loads->second)
        taps_[each] = tap(each, computed_before(v, f[each].args[1]), no_value);
    }
    if (op.code == Opcode::allocate && op.space == ir::Space::shared) return;
    map[v] = copy_of(v);
  }

  Value copy_of(Value v) {
    const Op& op = f[v];
    if ((op.code == Opcode::launch_id || op.code == Opcode::launch_count) &&
        !facts.traced.form.grouped)
      return extra_[(op.code == Opcode::launch_id ? first_id : first_count) + op.index];
    replay(v);
    if (op.code == Opcode::barrier) r.function[map[v]].managed = false;
    return map[v];
  }

  /// Records the operations from `statement` on that `wanted` needs, all of which are pure.
  Value computed_before(Value statement, Value wanted) {
    std::set<Value> needed;
    for (Values pending{wanted}; !pending.empty();) {
      const Value v = pending.back();
      pending.pop_back();
      if (v > statement && needed.insert(v).second)
        pending.insert(pending.end(), f[v].args.begin(), f[v].args.end());
    }
    for (const Value each : needed) map[each] = copy_of(each);
    return map[wanted];
  }

  Value tap(Value v, Value index, Value guard) {
    const int lanes = r.kernel.target.subgroup_size;
    // One item may load and then store, with no barrier between.
    const bool is_ordered =
        facts.traced.form.grouped || !accesses.is_written_in(f[v].args[0], 0, f.size());
    const bool is_uniform =
        is_ordered && !accesses.array_of(v).is_exclusive && !facts.traced.checked && lanes > 1 &&
        (!facts.traced.form.grouped || facts.traced.form.items_per_group() % lanes == 0) &&
        accesses.agreement[f[v].args[1]] != Uniform::none &&
        accesses.company[accesses.homes[v]] != Uniform::none;
    const Value load = r.add({.code = Opcode::load,
                              .type = f[v].type,
                              .pure = is_uniform,
                              .args = {twin_of(v), index},
                              .guard = guard});
    out_.origins[load] = v;
    return load;
  }

  Value access(Value v, const Op& op) override {
    Value slope = no_value;
    if (op.code != Opcode::load) {
      Op twin = op;
      twin.args[0] = twin_of(v);
      slope = r.add(std::move(twin));
      out_.origins[slope] = v;
    } else if (is_tapped(v)) {
      slope = taps_.contains(v) ? taps_.at(v) : tap(v, op.args[1], op.guard);
    }
    if (op.code == Opcode::store) return accesses.array_of(v).view < 0 ? r.add(op) : no_value;
    const Value value = value_of(v, op);
    return slope == no_value
               ? value
               : r.add({.code = Opcode::probe, .type = op.type, .args = {value, slope}});
  }

  Value value_of(Value v, const Op& op) {
    const ArrayUse& use = accesses.array_of(v);
    if (use.is_own ? use.writes.empty() : accesses.sources[v] == Source::memory) return r.add(op);
    const auto place = facts.logged.find(v);
    if (place == facts.logged.end()) return out_.stand_ins[v] = r.constant(op.type, 0);
    const Value value = log_.value().read(op.type, place->second);
    // A barrier may depend on the value.
    const Uniform level = std::max(accesses.agreement[v], accesses.company[v]);
    if (use.is_own || !facts.traced.form.grouped || level == Uniform::none) return value;
    if (level == Uniform::group)
      return r.add({.code = Opcode::assume_uniform, .type = op.type, .args = {value}});
    return r.read(detail::shuffle(ir::Shuffle::index, r.new_variable(value),
                                  r.new_variable(r.integer(0, Scalar::i32))));
  }

  SplitKernel out_{
      .program = {.function = {}, .arguments = {}}, .twins = {}, .stand_ins = {}, .origins = {}};
  Values extra_;
  std::optional<LogCursor> log_;
  std::map<std::pair<Value, Scalar>, Value> twins_;
  std::map<Value, Values> hoisted_;
  std::map<Value, Value> taps_;
};

}  // namespace

Values declare_parameters(Recorder& r, const ir::Module& traced, bool may_write) {
  Values all;
  for (ir::Parameter each : traced.kernel().parameters) {
    each.writable = each.writable && may_write;
    r.parameter_name = traced.texts[each.name];
    all.push_back(tracing::add_parameter(r, each, ""));
  }
  return all;
}

LogArguments declare_log(Recorder& r, bool may_write) {
  r.parameter_name = "log";
  const tracing::ViewState view =
      r.use(detail::view_parameter(detail::layout_of<uint32_t>(), 1, may_write));
  const RawOps raw{r};
  const ir::LaunchForm& form = r.kernel.module.form;
  const auto [position, count] = tracing::flat_launch_id(r);
  if (!form.grouped) return {view.array, view.dimensions[0].extent, position, count};
  const Value within = r.convert(tracing::id_in_group(r, Opcode::flat_local_id), Scalar::i64);
  return {view.array, view.dimensions[0].extent,
          raw(ScalarOp::add, raw.with(ScalarOp::mul, position, form.items_per_group()), within),
          raw.with(ScalarOp::mul, count, form.items_per_group())};
}

Index size_parameter(Recorder& r, std::string name) {
  r.parameter_name = std::move(name);
  return as<int64_t>(detail::value_parameter(detail::layout_of<int64_t>())[0]);
}

Program for_item(Recorder& r, Program program, const LogArguments& log,
                 const std::vector<Index>& ids, const std::vector<Index>& counts) {
  program.arguments.insert(program.arguments.end(), {log.words, log.size, log.item, log.items});
  for (const std::vector<Index>* list : {&ids, &counts}) {
    for (size_t d = 0; d < detail::max_launch_rank; ++d)
      program.arguments.push_back(d < list->size() ? r.read((*list)[d].knap_ref()) : r.integer(0));
  }
  return program;
}

SplitKernel split(Recorder& r, const KernelFacts& facts) { return Splitter(r, facts).run(); }

void record_logging_kernel(Recorder& r, const KernelFacts& facts) {
  LoggingRewriter(r, facts).run();
}

}  // namespace knap::library::tape
