#include "library/tape/flat_kernel.hpp"

#include "passes/group/stage_copies.hpp"

namespace knap::library::tape {
namespace {

/// Removes the path that a `workgroup::copy` takes if views overlap, and the arrays for it.
void remove_staging(FlatKernel& kernel, size_t parameters) {
  const ir::Function source = std::move(kernel.function);
  const ir::Regions regions(source);
  ir::Function& out = kernel.function = source.header();
  out.parameters.resize(parameters);
  ir::PerValue<Value> map(source, no_value);
  const auto is_staging = [&](Value v) {
    return source[v].code == Opcode::if_ && source[source[v].args[0]].code == Opcode::views_overlap;
  };
  for (Value v = 0; v < source.size(); ++v) {
    Op op = source[v];
    if (is_staging(v)) v = regions.close(v);
    if (op.code == Opcode::views_overlap ||
        (op.code == Opcode::parameter && op.index >= parameters) ||
        (source[v].closes_region() && is_staging(regions.opener(v))))
      continue;
    op.staged = false;
    if (op.is_loop()) op.implicit = false;
    if (op.code == Opcode::streaming_store) op.code = Opcode::store;
    ir::for_each_input(op, [&](Value& input) { input = map[input]; });
    map[v] = out.append(std::move(op));
  }
  // The stager has added its arrays at the top.
  Value shift = 0;
  while (source[shift].is_array() &&
         (source[shift].code == Opcode::allocate || source[shift].index >= parameters))
    ++shift;
  for (Values* list : {&kernel.parameters, &kernel.ids}) {
    for (Value& each : *list) each = map[each + shift];
  }
}

/// Unrolls the short loops that have constant bounds and read a view, so that a stencil's loads
/// each have one index.
class Unroller {
 public:
  explicit Unroller(const ir::Function& source)
      : out(source.header()), f_(source), regions_(source), map_(source, no_value) {
    copy(0, f_.size());
  }

  ir::Function out;

 private:
  static constexpr int64_t most_rounds = 9, most_operations = 2000;

  /// It is 0 for a loop that stays.
  int64_t rounds_of(Value loop) const {
    const Op& op = f_[loop];
    const auto is_small = [&](Value v) {
      return f_[v].code == Opcode::constant && ir::is_signed(op.type) &&
             f_[v].bits + most_operations <= 2 * most_operations;
    };
    if (op.code != Opcode::for_ || op.args.size() != ir::plain_for_operands ||
        !std::ranges::all_of(op.args, is_small) || f_[op.args[2]].bits != 1)
      return 0;
    const auto body = std::span(f_.ops).subspan(loop, regions_.end(loop) - loop);
    const auto reads_view = [&](const Op& each) {
      return each.code == Opcode::load && f_[each.args[0]].code == Opcode::parameter;
    };
    const auto resists = [](const Op& each) {
      return each.code == Opcode::break_ || each.code == Opcode::allocate;
    };
    const auto rounds = static_cast<int64_t>(f_[op.args[1]].bits - f_[op.args[0]].bits);
    return rounds > 0 && rounds <= most_rounds && std::ranges::any_of(body, reads_view) &&
                   std::ranges::none_of(body, resists)
               ? rounds
               : 0;
  }

  void copy(Value begin, Value end) {
    for (Value v = begin; v < end; ++v) {
      Op op = f_[v];
      const int64_t rounds = rounds_of(v);
      if (rounds > 0 && out.size() + rounds * (regions_.end(v) - v) <= most_operations) {
        for (int64_t i = 0; i < rounds; ++i) {
          map_[v] = out.append(
              {.code = Opcode::constant, .type = op.type, .bits = f_[op.args[0]].bits + i});
          copy(v + 1, regions_.end(v));
        }
        v = regions_.end(v);
        continue;
      }
      ir::for_each_input(op, [&](Value& input) { input = map_[input]; });
      map_[v] = out.append(std::move(op));
    }
  }

  const ir::Function& f_;
  const ir::Regions regions_;
  ir::PerValue<Value> map_;
};

std::optional<Refusal> refusal_in(const ir::Function& f) {
  for (const Op& op : f.ops) {
    if (op.code == Opcode::tile || op.self_ordered || op.overaligned)
      return Refusal{op.location,
                     "a derivative cannot pass through tiles; use matmul or attention, or give the "
                     "launch a rule with tape.custom"};
    if (op.code == Opcode::raw && !op.per_subgroup &&
        (!op.pure ||
         std::ranges::any_of(op.args, [&](Value arg) { return f[arg].code == Opcode::address; })))
      return Refusal{op.location,
                     "a derivative cannot pass through raw text that has effects or reads memory; "
                     "give the launch a rule with tape.custom"};
  }
  return std::nullopt;
}

}  // namespace

void adopt_module(Recorder& r, const ir::Module& traced) {
  ir::Module& module = r.kernel.module;
  std::string name = module.texts[r.function.name];
  module.functions.assign(traced.functions.begin(), traced.functions.end() - 1);
  module.texts = traced.texts;
  module.declarations = traced.declarations;
  module.contiguity_checks = traced.contiguity_checks;
  r.function.name = module.add_text(std::move(name));
}

ScratchTrace::ScratchTrace(const ir::Module& traced, const Target& target)
    : definition_{traced.name(), {}, {}, traced.location},
      kernel_{.definition = definition_, .target = target, .location = traced.location},
      recorder_(std::in_place, kernel_, definition_.name) {
  kernel_.module.form = traced.form;
  kernel_.module.math = traced.math;
  adopt_module(recorder(), traced);
}

FlatKernel::FlatKernel(Recorder& r, const ir::Module& traced, const LaunchTraits& traits) {
  const ir::Function& source = traced.kernel();
  Program program{.function = {}, .arguments = {}};
  for (uint32_t i = 0; i < source.parameters.size(); ++i) {
    const ir::Parameter& p = source.parameters[i];
    if (p.role == ir::Role::array) views.push_back(i);
    program.results.push_back(r.add(
        {.code = Opcode::parameter, .type = p.type, .space = p.space, .index = i, .name = p.name}));
  }
  for (int d = 0; d < traced.form.rank; ++d)
    program.results.push_back(r.read(item_id(d).knap_ref()));

  Values passed = program.results;
  for (size_t view = 0; view < views.size(); ++view) {
    const uint32_t first = views[traits.views[view].same_as];
    for (uint32_t i = 0; i == 0 || source.parameters[first + i - 1].role != ir::Role::last_stride;
         ++i)
      passed[views[view] + i] = passed[first + i];
  }
  ir::Function& whole = program.function = source.header();
  whole.ops = std::exchange(r.function.ops, {});
  ir::PerValue<Value> map(source);
  for (Value v = 0; v < source.size(); ++v) {
    Op op = source[v];
    ir::for_each_input(op, [&](Value& input) { input = map[input]; });
    map[v] = op.code == Opcode::parameter ? passed[op.index] : whole.append(std::move(op));
  }
  diff::flatten(r, program);
  const auto first_id = program.results.begin() + std::ssize(source.parameters);
  parameters.assign(program.results.begin(), first_id);
  ids.assign(first_id, program.results.end());
  function = traced.form.grouped ? std::move(program.function) : Unroller(program.function).out;
  refusal = refusal_in(function);

  ir::Module staged{.functions = {std::move(function)}, .texts = traced.texts};

  passes::stage_copies(staged);
  function = std::move(staged.kernel());
  const bool has_overlaps = std::ranges::any_of(traits.views, &ViewTraits::overlap);
  for (const ir::StagingBuffer& each : staged.staging_buffers) {
    if (each.is_always_needed || has_overlaps)
      refusal = Refusal{traced.location,
                        "a derivative cannot pass through a workgroup::copy between overlapping "
                        "views; copy to another buffer"};
  }

  remove_staging(*this, source.parameters.size());
  body_begin = ids.back() + 1;
}

}  // namespace knap::library::tape
