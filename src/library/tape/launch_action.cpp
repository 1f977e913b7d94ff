#include "library/tape/launch_action.hpp"

#include "library/tape/kernel_effects.hpp"
#include "library/tape/logged_launch.hpp"
#include "library/tape/reverse_launch.hpp"
#include "runtime/launch/kernel_state.hpp"
#include "runtime/launch/launch_shape.hpp"

namespace knap::library::tape {
namespace {

/// What a kernel keeps for tapes, by the serial number of its module.
struct Derived {
  std::map<uint32_t, KernelEffects> effects;
  std::map<std::pair<uint32_t, LaunchTraits>, KernelGradient> gradients;
};

/// The kernel's mutex must be held.
Derived& derived_of(detail::KernelState& kernel) {
  if (kernel.derived.kernels == nullptr) kernel.derived.kernels = std::make_shared<Derived>();
  return *static_cast<Derived*>(kernel.derived.kernels.get());
}

class LaunchAction final : public Action {
 public:
  LaunchAction(detail::DeviceState& device, runtime::Launch launch, Blocks& blocks, Mode mode,
               Spans& spans)
      : Action(launch.shape.here), launch_(std::move(launch)), is_run_(mode != Mode::noting) {
    const Target& target = device.driver->target;
    detail::KernelState& kernel = *launch_.kernel;
    const tracing::Definition& definition = kernel.definition();
    const ir::Module& module = *kernel.module_for(
        target, runtime::checked_form(launch_.shape, target, definition.name), here);
    const std::lock_guard lock(kernel.derived.mutex);
    const KernelEffects& effects =
        derived_of(kernel)
            .effects.try_emplace(module.serial, module, definition.author == tracing::Author::user)
            .first->second;
    is_repeatable = effects.is_repeatable;
    for (runtime::LaunchArgument& each : launch_.arguments) {
      if (each.layout == nullptr) continue;
      const auto [is_read, is_written] = effects.views[uses.size()];
      Use& use = uses.emplace_back(
          Use{blocks.place_of(each.span, *each.layout, here), is_read, is_written});
      if (use.place.block == nullptr) use.is_read = use.is_written = false;
      use.was_active = (use.is_read || use.is_written) && is_active(use.place);
      spans.push_back(std::exchange(each.span, use.place.shape));
      check_use(use, definition, mode == Mode::detached);
    }
    if (mode == Mode::detached || definition.author == tracing::Author::library) {
      if (std::ranges::any_of(uses,
                              [](const Use& each) { return each.is_written && each.was_active; }))
        refusal_ = Refusal{here,
                           "this call overwrites memory that depends on the tape's inputs; give it "
                           "another destination"};
    } else if (std::ranges::any_of(uses, &Use::was_active)) {
      const LaunchTraits traits = traits_of(target);
      gradient_ =
          &derived_of(kernel)
               .gradients.try_emplace({module.serial, traits}, module.traced, target, traits)
               .first->second;
      refusal_ = gradient_->refusal;
    }
    describe_uses();
  }

  UntypedSpan run(StreamRef where, const Spans& spans, bool will_be_reversed) const override {
    if (!is_run_) return {};
    const runtime::Launch launch = with_spans(spans);
    if (will_be_reversed && gradient_ != nullptr && gradient_->logging_kernel != nullptr)
      return run_logged(where, launch, uses, *gradient_);
    runtime::run(where, launch);
    return {};
  }

  void reverse(Adjoints& adjoints, const Spans& kept, const UntypedSpan& log) const override {
    std::vector<bool> has_gradient;
    for (size_t i = 0; i < uses.size(); ++i)
      has_gradient.push_back(is_output_[i] && adjoints.has(uses[i].place));
    if (std::ranges::count(has_gradient, true) == 0) return;
    if (refusal_)
      ir::fail(refusal_->where, "in kernel {:?}: {}", launch_.kernel->definition().name,
               refusal_->reason);
    run_reversed(adjoints, with_spans(kept), log, uses, *gradient_, has_gradient);
  }

 private:
  void check_use(const Use& use, const tracing::Definition& definition, bool is_detached) const {
    const bool is_read = use.is_read && !is_detached;
    if ((is_read || use.is_written) && reinterprets_active(use.place))
      ir::fail(here,
               "kernel {:?} takes floats that depend on the tape's inputs as another type, which "
               "would lose their derivative; pass detach(array), or use another buffer",
               definition.name);
    if (is_read && use.was_active && definition.author == tracing::Author::library)
      ir::fail(here,
               "this call ({}) has no derivative, but its input depends on the tape's inputs; pass "
               "detach(array), or give it a rule with tape.custom",
               definition.name);
  }

  /// Whether the place has the launch's extents, or at least those.
  bool has_extents(const Place& place, bool is_exact) const {
    const detail::Shape& shape = launch_.shape;
    for (int d = 0; d < place.shape.rank; ++d) {
      const int64_t spare = place.shape.extents[d] - shape.count[d] * shape.size[d];
      if (spare < 0 || (spare > 0 && is_exact)) return false;
    }
    return place.shape.rank == shape.count.rank;
  }

  LaunchTraits traits_of(const Target& target) const {
    const Extents& count = launch_.shape.count;
    LaunchTraits traits{.views = {},
                        .is_narrow = !launch_.shape.grouped && count.rank > 1 &&
                                     count[count.rank - 1] < target.subgroup_size};
    std::vector<ViewTraits>& views = traits.views;
    const auto is_used = [&](size_t i) { return uses[i].is_read || uses[i].is_written; };
    for (size_t i = 0; i < uses.size(); ++i) {
      const Place& place = uses[i].place;
      ViewTraits& view =
          views.emplace_back(ViewTraits{place.layout, place.shape.rank, static_cast<int>(i)});
      view.is_active = uses[i].was_active;
      view.holds_launch = has_extents(place, false);
      // Of equal views, one that is written stands for all.
      for (size_t k = uses.size(); k-- > 0 && is_used(i);) {
        if (is_used(k) && uses[k].place == place &&
            uses[k].is_written >= uses[view.same_as].is_written)
          view.same_as = static_cast<int>(k);
      }
    }
    const auto counts = [&](size_t i) { return is_used(i) && std::cmp_equal(views[i].same_as, i); };
    for (size_t i = 0; i < uses.size(); ++i) {
      for (size_t k = 0; k < uses.size() && counts(i); ++k) {
        if (k == i ? !uses[i].place.overlaps_itself()
                   : !counts(k) || !uses[i].place.overlaps(uses[k].place))
          continue;
        const auto first = std::ranges::find(uses, uses[i].place.block,
                                             [](const Use& each) { return each.place.block; });
        views[i].overlap = 1 + static_cast<int>(first - uses.begin());
      }
    }
    return traits;
  }

  void describe_uses() {
    for (size_t i = 0; i < uses.size(); ++i) {
      Use& use = uses[i];
      is_output_.push_back(use.is_written);
      if (gradient_ != nullptr && use.place.block != nullptr) {
        const KernelGradient::View& view = gradient_->views[gradient_->traits().views[i].same_as];
        use.is_kept = gradient_->views[i].is_kept;
        use.is_replaced = use.is_written && view.is_replaced && has_extents(use.place, true) &&
                          use.place.is_dense();
        use.becomes_active =
            use.is_written && (refusal_ ? has_floats(*use.place.layout) : view.becomes_active);
      }
      is_reversed = is_reversed || use.becomes_active || (use.is_written && use.was_active);
      if (!is_run_) use.is_read = use.is_written = false;
    }
  }

  runtime::Launch with_spans(const Spans& spans) const {
    runtime::Launch launch = launch_;
    for (size_t i = 0; runtime::LaunchArgument & each : launch.arguments) {
      if (each.layout != nullptr) each.span = spans[i++];
    }
    return launch;
  }

  /// Its spans have no memory. Its kernel owns `gradient_`.
  runtime::Launch launch_;
  const bool is_run_;
  std::vector<bool> is_output_;
  KernelGradient* gradient_ = nullptr;
  std::optional<Refusal> refusal_;
};

}  // namespace

std::pair<std::shared_ptr<Action>, Spans> launch_action(detail::DeviceState& device,
                                                        runtime::Launch launch, Blocks& blocks,
                                                        Mode mode) {
  Spans spans;
  auto action = std::make_shared<LaunchAction>(device, std::move(launch), blocks, mode, spans);
  return {std::move(action), std::move(spans)};
}

}  // namespace knap::library::tape
