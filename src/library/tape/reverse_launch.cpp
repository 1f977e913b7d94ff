#include "library/tape/reverse_launch.hpp"

#include "library/diff/rules.hpp"
#include "library/tape/logged_launch.hpp"
#include "library/tape/node_rules.hpp"
#include "runtime/memory/memory.hpp"

namespace knap::library::tape {
namespace {

class ReverseLaunch {
 public:
  ReverseLaunch(Adjoints& adjoints, runtime::Launch launch, const std::vector<Use>& uses,
                const ReversePlan& plan, bool is_narrow)
      : adjoints_(adjoints),
        launch_(std::move(launch)),
        here_(launch_.shape.here),
        uses_(uses),
        plan_(plan),
        target_(Device(adjoints.where.device).target()),
        items_(items_of(launch_.shape)),
        is_on_gpu_(execution_of(target_) == Execution::gpu) {
    const detail::Shape& shape = launch_.shape;
    const int64_t width =
        shape.count.rank > 1 && !is_narrow ? shape.count[shape.count.rank - 1] : items_;
    runs_ = items_ / width * divide_up(width, int64_t{target_.subgroup_size});
    stencil_ = find_stencil(plan, launch_, uses, adjoints);
    for (const TwinUse& each : plan.twins) traits_.forms.push_back(form_of(each));
    choose_replicas();
    traits_.is_small =
        plan.sums_in_subgroups && std::ranges::all_of(plan.twins, [&](const TwinUse& each) {
          return place_of(each).block == nullptr || place_of(each).bytes().size() <= INT32_MAX;
        });
    traits_.is_frame = stencil_ && stencil_->is_all;
    traits_.is_spread =
        !shape.grouped && !traits_.is_frame &&
        (plan.sums_in_subgroups || std::ranges::count(traits_.forms, TwinForm::replicated) > 0);
  }

  void run(KernelGradient& gradient, const UntypedSpan& log) {
    for (runtime::LaunchArgument& each : launch_.arguments) each.is_writable = false;
    launch_.arguments.push_back({&detail::layout_of<uint32_t>(), log});
    if (stencil_) {
      for (const Gathering& each : stencil_->launches)
        gather(gradient, each, stencil_.value().interior);
    }
    Spans replicas(plan_.twins.size());
    // A twin that is written may move, so those that are only read come last.
    for (const TwinUse& each : plan_.twins) {
      if (access_to(each) != Adjoints::Access::read)
        adjoints_.twin(place_of(each), each.type, access_to(each), here_);
    }
    for (const TwinUse& each : plan_.twins) replicas[&each - plan_.twins.data()] = add_twin(each);
    add_size(replicas_);
    arrange();
    if (items_of(launch_.shape) > 0) {
      launch_.kernel = gradient.reverse_kernel(plan_, traits_);
      runtime::run(adjoints_.where, launch_);
    }
    for (size_t i = 0; i < replicas.size(); ++i) {
      if (replicas[i].memory != nullptr) add_up(plan_.twins[i], replicas[i]);
      if (traits_.forms[i] == TwinForm::spent) adjoints_.drop(place_of(plan_.twins[i]));
    }
  }

 private:
  const Place& place_of(const TwinUse& twin) const { return uses_[twin.view].place; }
  TwinForm form_for(const TwinUse& twin) const { return traits_.forms[&twin - plan_.twins.data()]; }
  /// How many elements its range has room for.
  int64_t reach_of(const TwinUse& twin) const {
    return place_of(twin).bytes().size() / place_of(twin).layout->size;
  }
  void add_size(int64_t size) {
    launch_.arguments.push_back({.word = static_cast<uint64_t>(size)});
  }

  TwinForm form_of(const TwinUse& twin) const {
    const Place& place = place_of(twin);
    const auto number = static_cast<size_t>(&twin - plan_.twins.data());
    if (stencil_ && stencil_->gathered.contains(number)) return TwinForm::gathered;
    if (uses_[twin.view].is_replaced || (stencil_ && stencil_->is_spent[number]))
      return TwinForm::spent;
    const bool is_covered =
        place.block != nullptr && place.shape.size() == items_ && place.is_dense();
    return twin.is_filled && is_covered && !adjoints_.has(place) ? TwinForm::fresh
                                                                 : TwinForm::plain;
  }

  Adjoints::Access access_to(const TwinUse& twin) const {
    const TwinForm form = form_for(twin);
    if (form == TwinForm::fresh) return Adjoints::Access::fill;
    return twin.is_written && form != TwinForm::spent ? Adjoints::Access::update
                                                      : Adjoints::Access::read;
  }

  // Atomics on one address wait for each other. On a CPU they are slow anywhere, unless a group has
  // a replica to itself.
  void choose_replicas() {
    const int64_t groups = launch_.shape.grouped ? launch_.shape.count.sizes.product() : runs_;
    const int64_t threads =
        is_on_gpu_ ? 2 : std::min<int64_t>(detail::host_threads(adjoints_.where.device), groups);
    const int64_t budget = is_on_gpu_ ? items_ / 1024 : std::max<int64_t>(4 * items_, 1 << 16);
    int64_t most = std::min<int64_t>(groups, 256);
    bool has_any = false;
    for (const TwinUse& each : plan_.twins) {
      if (!each.is_scattered || form_for(each) == TwinForm::gathered ||
          place_of(each).block == nullptr)
        continue;
      const int64_t fit =
          std::min(budget / reach_of(each), (int64_t{1} << 29) / place_of(each).bytes().size());
      if (fit < threads) continue;
      // Each replica has to be cleared and summed.
      most = std::min(most, is_on_gpu_ ? fit : std::max(threads, fit / 32 / threads * threads));
      traits_.forms[&each - plan_.twins.data()] = TwinForm::replicated;
      has_any = true;
    }
    replicas_ = has_any ? most : 1;
    traits_.has_private_replicas =
        has_any && !is_on_gpu_ && (!launch_.shape.grouped || groups == replicas_);
  }

  /// Returns its replicas, if it has any but itself.
  UntypedSpan add_twin(const TwinUse& twin) {
    const Place& place = place_of(twin);
    const Layout& layout = twin_layout(*place.layout, twin.type);
    if (form_for(twin) != TwinForm::replicated) {
      launch_.arguments.push_back({&layout,
                                   adjoints_.twin(place, twin.type, access_to(twin), here_),
                                   access_to(twin) != Adjoints::Access::read});
      return {};
    }
    const Layout& scalar = layout_for({diff::derivative_type(twin.type)});
    const int64_t pitch = place.bytes().size() / ir::size_of(twin.type);
    UntypedSpan all;
    if (replicas_ > 1) {
      all = detail::allocate_scratch(adjoints_.where, layout.size, {replicas_, reach_of(twin)},
                                     here_);
      detail::clear(adjoints_.where, all, here_);
    }
    const UntypedSpan memory =
        replicas_ > 1 ? all
                      : adjoints_.twin(range_of(twin), twin.type, Adjoints::Access::update, here_);
    launch_.arguments.push_back(
        {&scalar, {memory.memory, scalar.size, 1, memory.byte_offset, {replicas_ * pitch}}, true});
    add_size((place.shape.byte_offset - place.bytes().begin) / ir::size_of(twin.type));
    add_size(pitch);
    return all;
  }

  /// All the elements from its lowest to its highest.
  Place range_of(const TwinUse& twin) const {
    const Place& place = place_of(twin);
    return {place.block,
            {nullptr, place.layout->size, 1, place.bytes().begin, {reach_of(twin)}},
            place.layout};
  }

  void add_up(const TwinUse& twin, const UntypedSpan& replicas) {
    const Layout& layout = twin_layout(*place_of(twin).layout, twin.type);
    const CallOptions options = adjoints_.on_stream(here_);
    const HostArray sums = flat(summed_to(ArrayCall({span_of(replicas, layout)}, options),
                                          span_of(replicas, layout), {1, reach_of(twin)}),
                                here_);
    const HostArray total =
        span_of(adjoints_.twin(range_of(twin), twin.type, Adjoints::Access::update, here_), layout);
    detail::copy_array(
        detail::transformed({total, sums}, {by_scalar(ScalarOp::add), &layout}, here_), total,
        nullptr, options);
  }

  void gather(KernelGradient& gradient, const Gathering& gathering, const Box& interior) {
    using enum Adjoints::Access;
    runtime::Launch launch = launch_;
    launch.kernel = gradient.gather_kernel(plan_, gathering.traits);
    // As below, a twin that is written may move.
    for (const auto& [i, place] : gathering.owned)
      adjoints_.twin(place, plan_.twins[i].type, gathering.traits.is_fresh.at(i) ? fill : update,
                     here_);
    for (size_t i = 0; i < plan_.twins.size(); ++i) {
      const TwinUse& twin = plan_.twins[i];
      const bool is_gathered = gathering.owned.contains(i);
      if (is_gathered || twin.is_taken)
        launch.arguments.push_back(
            {&twin_layout(*place_of(twin).layout, twin.type),
             adjoints_.twin(is_gathered ? gathering.owned.at(i) : place_of(twin), twin.type,
                            is_gathered ? update : read, here_),
             is_gathered});
    }
    const int rank = launch.shape.count.rank;
    for (int d = 0; d < rank; ++d)
      launch.arguments.push_back({.word = static_cast<uint64_t>(interior.first[d])});
    for (size_t k = 0; k < gathering.shifts.size(); ++k) {
      for (int d = 0; d < rank; ++d) {
        if (!gathering.traits.shifts[k][d])
          launch.arguments.push_back({.word = static_cast<uint64_t>(gathering.shifts[k][d])});
      }
    }
    runtime::run(adjoints_.where, launch);
  }

  /// Adds the last arguments, and gives the launch its shape.
  void arrange() {
    // A CPU's groups should be long, and a GPU's many.
    const int64_t share =
        is_on_gpu_ ? std::clamp<int64_t>(runs_ >> 15, 1, 8)
                   : divide_up(runs_, traits_.has_private_replicas ? replicas_ : int64_t{1024});
    if (traits_.is_spread) add_size(share);
    int64_t inside = 1;
    for (int d = 0; d < launch_.shape.count.rank; ++d) {
      const int64_t margin = stencil_ ? stencil_->interior.first[d] : 0;
      add_size(launch_.shape.count[d]);
      add_size(margin);
      inside *= launch_.shape.count[d] - 2 * margin;
    }
    const int size = spread_group_size(target_);
    if (traits_.is_spread)
      launch_.shape = Groups{divide_up(runs_, share * (size / target_.subgroup_size)), size};
    if (traits_.is_frame) launch_.shape = Items{items_ - inside};
    launch_.shape.here = here_;
  }

  Adjoints& adjoints_;
  runtime::Launch launch_;
  const SourceLocation here_;
  const std::vector<Use>& uses_;
  const ReversePlan& plan_;
  const Target& target_;
  const int64_t items_;
  const bool is_on_gpu_;
  /// How many subgroups the items would fill.
  int64_t runs_ = 0;
  int64_t replicas_ = 1;
  std::optional<Stencil> stencil_;
  ReverseTraits traits_;
};

}  // namespace

void run_reversed(Adjoints& adjoints, runtime::Launch launch, const UntypedSpan& log,
                  const std::vector<Use>& uses, KernelGradient& gradient,
                  const std::vector<bool>& has_gradient) {
  const ReversePlan& plan = gradient.reverse_plan(has_gradient);
  if (!plan.twins.empty())
    ReverseLaunch(adjoints, std::move(launch), uses, plan, gradient.traits().is_narrow)
        .run(gradient, log);
}

}  // namespace knap::library::tape
