#include "library/tape/kernel_gradient.hpp"

#include "library/diff/activity.hpp"
#include "library/diff/needs.hpp"
#include "runtime/memory/memory.hpp"

namespace knap::library::tape {
namespace {

bool replaces_elements(const ArrayUse& use, const Layout& layout) {
  return use.is_own && layout.whole == nullptr &&
         std::ranges::all_of(layout.fields, [&](const detail::Field& field) {
           const auto found = use.fields.find(field.offset);
           return found != use.fields.end() && found->second.is_replaced;
         });
}

void refuse_hidden_floats(Recorder& r, const Analysis& whole, const SplitKernel& parts,
                          const ir::PerValue<bool>& is_varied) {
  for (const Twin& twin : parts.twins) {
    if (ir::is_float(twin.type) || whole.accesses.arrays.at(twin.array).view < 0) continue;
    for (const Op& op : parts.program.function.ops) {
      if (diff::is_assignment(op) && op.args[0] == twin.parameter && op.args.size() > 2 &&
          is_varied[op.args.back()])
        diff::fail_at(r, op,
                      "this stores the bits of a float that depends on the tape's inputs, which "
                      "would lose its derivative; detach the value");
    }
  }
}

}  // namespace

KernelGradient::KernelGradient(std::shared_ptr<const ir::Module> traced, const Target& target,
                               LaunchTraits traits)
    : views(traits.views.size()),
      source_(std::make_shared<KernelSource>(std::move(traced), target, std::move(traits))) {
  Analysis whole(*source_);
  refusal = whole.kernel.refusal;
  if (refusal) return;
  const SplitKernel parts = whole.split_for(std::vector(views.size(), true));
  const diff::Activity activity(whole.scratch.recorder(), parts.program);
  refuse_hidden_floats(whole.scratch.recorder(), whole, parts, activity.is_varied);
  const ir::Function& f = parts.program.function;
  const bool has_active = std::ranges::any_of(
      parts.twins, [&](const Twin& each) { return activity.is_active[each.parameter]; });
  const diff::Needs needs =
      diff::Dependences(f, activity.is_active).needs_of({0, has_active ? f.size() : 0});

  for (const auto& [array, use] : whole.accesses.arrays) {
    if (use.view < 0) continue;
    // A split kernel begins with its parameters.
    views[use.view].is_kept = needs.has(static_cast<Value>(whole.kernel.views[use.view]));
    views[use.view].is_replaced = replaces_elements(use, *source_->traits.views[use.view].layout);
  }
  for (const Op& op : f.ops) {
    if (!diff::is_assignment(op) || op.args.size() <= 2 || !activity.is_varied[op.args.back()])
      continue;
    const auto twin = std::ranges::find(parts.twins, op.args[0], &Twin::parameter);
    if (const int view =
            twin == parts.twins.end() ? -1 : whole.accesses.arrays.at(twin->array).view;
        view >= 0)
      views[view].becomes_active = true;
  }
  for (const auto& [access, stand_in] : parts.stand_ins) {
    if (!needs.has(stand_in)) continue;
    const bool is_chained =
        whole.accesses.is_in_loop(access) && !whole.accesses.array_of(access).is_own;
    source_->log.has_chains = source_->log.has_chains || is_chained;
    source_->logged[access] =
        is_chained ? std::nullopt
                   : std::optional(source_->log.place(whole.kernel.function[access].type));
  }
  if (log().is_empty()) return;
  logging_kernel = derived_kernel("_logged", [source = source_](Recorder& r) {
    Analysis analysis(*source);
    analysis.scratch.finish();
    record_logging_kernel(r, analysis.facts);
  });
}

std::shared_ptr<detail::KernelState> KernelGradient::derived_kernel(
    std::string_view suffix, std::function<void(Recorder&)> record) const {
  const ir::Module& traced = *source_->traced;
  return detail::make_kernel({traced.name() + std::string(suffix),
                              [record = std::move(record)] { record(Recorder::current()); },
                              {.math = traced.math, .checked = traced.checked, .retrace = false},
                              traced.location,
                              tracing::Author::library});
}

const ReversePlan& KernelGradient::reverse_plan(const std::vector<bool>& has_gradient) {
  const std::lock_guard lock(mutex_);
  return plans_.try_emplace(has_gradient, *source_, has_gradient).first->second;
}

std::shared_ptr<detail::KernelState> KernelGradient::reverse_kernel(const ReversePlan& plan,
                                                                    const ReverseTraits& traits) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<detail::KernelState>& known = reverse_kernels_[{&plan, traits}];
  if (known == nullptr)
    known = derived_kernel("_reversed", [source = source_, plan, traits](Recorder& r) {
      record_reverse_kernel(r, *source, plan, traits);
    });
  return known;
}

std::shared_ptr<detail::KernelState> KernelGradient::gather_kernel(const ReversePlan& plan,
                                                                   const GatherTraits& traits) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<detail::KernelState>& known = gather_kernels_[{&plan, traits}];
  if (known == nullptr)
    known = derived_kernel("_gathered", [source = source_, plan, traits](Recorder& r) {
      record_gather_kernel(r, *source, plan, traits);
    });
  return known;
}

}  // namespace knap::library::tape
