#include "library/tape/gather_kernel.hpp"

#include "library/diff/modes.hpp"

namespace knap::library::tape {
namespace {

class GatherKernel final : diff::TwinMemory {
 public:
  GatherKernel(Recorder& r, const KernelSource& source, const ReversePlan& plan,
               const GatherTraits& traits)
      : r_(r),
        raw_{r},
        source_(source),
        plan_(plan),
        traits_(traits),
        rank_(source.traced->form.rank),
        whole_(source),
        parts_(whole_.split_for(plan.has_gradient)) {
    whole_.scratch.finish();
    adopt_module(r, *source.traced);
    parts_.program.arguments = declare_parameters(r, *source.traced, false);
    log_ = declare_log(r, false);
    for (size_t i = 0; const TwinUse& twin : plan.twins) {
      const ViewTraits& view = source.traits.views[twin.view];
      const bool is_gathered = traits.is_fresh.contains(i++);
      r.parameter_name = is_gathered ? "owned" : "given";
      if (is_gathered || twin.is_taken)
        views_[twin.parameter] = detail::view_parameter(
            twin_layout(*view.layout, twin.type), is_gathered ? rank_ : view.rank, is_gathered);
    }
  }

  void record() {
    std::vector<Index> margins, counts;
    for (int d = 0; d < rank_; ++d) {
      margins.push_back(size_parameter(r_, "margin"));
      if (const std::optional<int> fixed = traits_.margins[d]) margins.back() = *fixed;
      counts.push_back(item_count(d));
    }
    for (const auto& [load, tap] : traits_.taps) {
      sums_.try_emplace({tap.twin, tap.offset}, no_value);
    }
    for (shift_ = 0; shift_ < traits_.shifts.size(); ++shift_) {
      // Every neighbour is reversed, so that there is no branch, but only one in the interior
      // counts.
      std::vector<Index> ids;
      Var<bool> is_inside = true;
      Index item = 0;
      for (int d = 0; d < rank_; ++d) {
        const std::optional<int> step = traits_.shifts[shift_][d];
        const Index id = item_id(d) - (step ? Index(*step) : size_parameter(r_, "shift"));
        is_inside &= (id >= margins[d]) & (id < counts[d] - margins[d]);
        ids.push_back(!step       ? clamp(id, 0, counts[d] - 1)
                      : *step > 0 ? max(id, 0)
                      : *step < 0 ? min(id, counts[d] - 1)
                                  : id);
        item = item * counts[d] + ids.back();
      }
      log_.item = r_.read(item.knap_ref());
      shares_.clear();
      for (const auto& [load, tap] : traits_.taps) {
        if (tap.shift == shift_ && !shares_.contains({tap.twin, tap.offset}))
          shares_[{tap.twin, tap.offset}] = raw_.slot(zero_for(tap.twin));
      }
      diff::reverse_kernel(r_, for_item(r_, parts_.program, log_, ids, counts), *this);
      for (const auto& [key, slot] : shares_)
        sums_[key] = diff::sum_of(
            r_, sums_[key],
            r_.compute(ScalarOp::select,
                       {r_.read(is_inside.knap_ref()), raw_.get(slot), zero_for(key.first)}));
    }
    for (const auto& [twin, is_fresh] : traits_.is_fresh) store(twin, is_fresh);
  }

 private:
  Value zero_for(size_t twin) const {
    return r_.constant(diff::derivative_type(plan_.twins[twin].type), 0);
  }

  void add(const diff::TwinAccess& access, Value share) override {
    const auto tap = traits_.taps.find(access.position);
    if (share == no_value || tap == traits_.taps.end() || tap->second.shift != shift_) return;
    const Value slot = shares_.at({tap->second.twin, tap->second.offset});
    raw_.set(slot, raw_(ScalarOp::add, raw_.get(slot), share));
  }

  Value take(const diff::TwinAccess& access) override {
    return r_.add({.code = Opcode::load,
                   .type = diff::derivative_type(access.op.type),
                   .args = {r_.use(views_.at(access.op.args[0])).array, access.index},
                   .guard = access.guard});
  }

  void flush() override {}

  void store(size_t number, bool is_fresh) {
    const TwinUse& twin = plan_.twins[number];
    Scalars position;
    for (int d = 0; d < rank_; ++d) position.push_back(item_id(d).knap_ref());
    const Scalars element = detail::element(views_.at(twin.parameter), position);
    for (size_t i = 0;
         const detail::Field& field : source_.traits.views[twin.view].layout->fields) {
      if (field.type != twin.type) continue;
      const ScalarRef scalar = element[i++];
      const auto sum = sums_.find({number, field.offset});
      if (is_fresh) r_.write(scalar, sum != sums_.end() ? sum->second : zero_for(number));
      if (!is_fresh && sum != sums_.end())
        r_.write(scalar, raw_(ScalarOp::add, r_.read(scalar), sum->second));
    }
  }

  Recorder& r_;
  const RawOps raw_;
  const KernelSource& source_;
  const ReversePlan& plan_;
  const GatherTraits& traits_;
  const int rank_;
  Analysis whole_;
  SplitKernel parts_;
  LogArguments log_{};
  /// By the program's parameter.
  std::map<Value, detail::ViewId> views_;
  size_t shift_ = 0;
  /// By twin and offset: the gradient so far, and a slot for the present neighbour's share.
  std::map<std::pair<size_t, int64_t>, Value> sums_, shares_;
};

}  // namespace

void record_gather_kernel(Recorder& r, const KernelSource& source, const ReversePlan& plan,
                          const GatherTraits& traits) {
  GatherKernel(r, source, plan, traits).record();
}

}  // namespace knap::library::tape
