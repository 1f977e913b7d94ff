#include "library/tape/flat_kernel.hpp"

#include <numeric>
#include "passes/group/stage_copies.hpp"
#include "passes/optimise/unroll_loops.hpp"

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

/// How many times to unroll a loop that reads a view. A short one goes altogether, so that a
/// stencil's loads each have one index. The rounds of a long, plain one share their reverse's
/// overheads.
uint32_t unrolling_of(const ir::Function& f, std::span<const Op> loop) {
  const Op& head = loop[0];
  const auto has = [&](auto test) { return std::ranges::any_of(loop.subspan(1), test); };
  const auto is_given = [&](Value v) {
    return f[v].code == Opcode::constant ||
           f[f[v].is(ScalarOp::convert) ? f[v].args[0] : v].code == Opcode::parameter;
  };
  if (head.args.size() != ir::plain_for_operands || head.downward ||
      !std::ranges::all_of(head.args, is_given) || loop.size() > 300 || !has([&](const Op& op) {
        return op.code == Opcode::load && f[op.args[0]].code == Opcode::parameter;
      }))
    return 0;
  const uint64_t rounds = f[head.args[1]].bits - f[head.args[0]].bits;
  const bool is_fixed =
      std::ranges::all_of(head.args, [&](Value v) { return f[v].code == Opcode::constant; });
  if (is_fixed && f[head.args[2]].bits == 1 && rounds <= 7)
    return has([](const Op& op) { return op.code == Opcode::loop; })
               ? 0
               : static_cast<uint32_t>(rounds);
  return has([](const Op& op) {
    return op.opens_region() || (op.is_access() && op.code != Opcode::load);
  })
             ? 0
             : 5;
}

ir::Function with_loops_unrolled(ir::Function f) {
  const ir::Regions regions(f);
  // The operations that each becomes, going outwards.
  std::vector<int64_t> sizes(f.ops.size(), 1);
  for (Value v = f.size() - 1; v >= 0; --v) {
    if (f[v].code != Opcode::for_) continue;
    const int64_t body =
        std::accumulate(sizes.begin() + v, sizes.begin() + regions.end(v), int64_t{0});
    const uint32_t times = unrolling_of(f, std::span(f.ops).subspan(v, regions.end(v) - v));
    f[v].index = times * body <= 3000 ? times : 0;
    sizes[v] += body * std::max<int64_t>(f[v].index - int64_t{1}, 0);
  }
  return std::ranges::any_of(f.ops, passes::asks_to_be_unrolled) ? passes::unroll_loops(f) : f;
}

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
  const ir::Function source =
      traced.form.grouped ? traced.kernel() : with_loops_unrolled(traced.kernel());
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
  function = std::move(program.function);
  refusal = refusal_in(function);

  ir::Module staged{.functions = {function}, .texts = traced.texts};
  passes::stage_copies(staged);
  const auto is_needed = [&](const ir::StagingBuffer& buffer) {
    const auto view = std::ranges::find(
        views, buffer.word, [&](uint32_t each) { return source.parameters[each].word; });
    return buffer.is_always_needed || traits.views[view - views.begin()].overlap != 0;
  };
  if (std::ranges::any_of(staged.staging_buffers, is_needed)) {
    refusal =
        Refusal{traced.location,
                "a derivative cannot pass through a workgroup::copy that may read what it writes; "
                "copy to another buffer"};
  } else {
    function = std::move(staged.kernel());
    remove_staging(*this, source.parameters.size());
  }
  body_begin = ids.back() + 1;
}

}  // namespace knap::library::tape
