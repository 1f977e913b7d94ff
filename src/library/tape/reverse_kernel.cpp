#include "library/tape/reverse_kernel.hpp"

#include <mutex>

#include "library/diff/checkpoints.hpp"
#include "library/diff/rules.hpp"
#include "library/tape/twin_memory.hpp"
#include "trace/ids.hpp"

namespace knap::library::tape {
namespace {

/// What reverse mode does to one twin.
struct TwinTraffic {
  bool takes = false;
  /// The offsets of the scalars that get additions, with -1 for any.
  std::set<int64_t> added;
  Values loads, stores;
};

std::map<Value, TwinTraffic> traffic_of(const Analysis& whole, const SplitKernel& parts,
                                        const ir::PerValue<bool>& active) {
  std::map<Value, TwinTraffic> all;
  const ir::Function& f = parts.program.function;
  for (const Twin& each : parts.twins) {
    if (active[each.parameter] && ir::is_float(each.type)) all[each.parameter];
  }
  for (Value v = 0; v < f.size(); ++v) {
    const auto twin = f[v].is_access() ? all.find(f[v].args[0]) : all.end();
    if (twin == all.end()) continue;
    if (f[v].code != Opcode::load) twin->second.takes = true;
    if (f[v].code == Opcode::store) twin->second.stores.push_back(v);
    if (f[v].code != Opcode::load || !active[v]) continue;
    twin->second.added.insert(whole.accesses.offsets[parts.origins.at(v)]);
    twin->second.loads.push_back(v);
  }
  return all;
}

class ReverseKernel {
 public:
  ReverseKernel(Recorder& r, const KernelSource& source, const ReversePlan& plan,
                const ReverseTraits& traits)
      : r_(r),
        source_(source),
        traits_(traits),
        whole_(source),
        parts_(whole_.split_for(plan.has_gradient)) {
    traffic_ = traffic_of(whole_, parts_,
                          diff::Activity(whole_.scratch.recorder(), parts_.program).is_active);
    whole_.scratch.finish();
    adopt_module(r, *source.traced);
    parts_.program.arguments = declare_parameters(r, *source.traced, false);
    log_ = declare_log(r, false);
    declare_twins(plan);
  }

  void record() {
    const RawOps raw{r_};
    const int rank = source_.traced->form.rank;
    std::vector<Index> counts;
    const Index share = traits_.is_spread ? size_parameter(r_, "runs") : Index(0);
    const bool is_rearranged = traits_.is_spread || traits_.is_frame;
    for (int d = 0; d < rank; ++d) {
      const Index count = size_parameter(r_, "count");
      counts.push_back(is_rearranged ? count : item_count(d));
      margins_.push_back(size_parameter(r_, "margin"));
    }
    if (is_rearranged) {
      Index all = 1;
      for (const Index& each : counts) all *= each;
      log_.items = value_of(all);
    }
    raw.only_if(source_.log.has_chains ? LogCursor(r_, source_.log, log_).is_whole() : no_value,
                [&] {
                  clear_shared_twins();
                  if (traits_.is_spread) return spread(counts, share);
                  if (traits_.is_frame) return frame(counts);
                  std::vector<Index> ids;
                  for (int d = 0; d < rank; ++d) ids.push_back(item_id(d));
                  reverse_item(ids, counts, no_value);
                });
  }

 private:
  template <class T>
  Value value_of(const Var<T>& v) const {
    return r_.read(v.knap_ref());
  }

  void declare_twins(const ReversePlan& plan) {
    std::vector<std::tuple<Value, Index, Index>> replicated;
    for (const Twin& twin : parts_.twins) {
      if (!traffic_.contains(twin.parameter)) continue;
      const ArrayUse& use = whole_.accesses.arrays.at(twin.array);
      TwinArray& made =
          twins_.try_emplace(twin.parameter, TwinArray{use, traffic_.at(twin.parameter).added})
              .first->second;
      if (use.view < 0) continue;
      const auto planned = std::ranges::find_if(plan.twins, [&](const TwinUse& each) {
        return each.view == use.view && each.type == twin.type;
      });
      const ViewTraits& view = source_.traits.views[use.view];
      made.form = traits_.forms[planned - plan.twins.begin()];
      made.was_active = view.is_active;
      const ir::Parameter& original =
          whole_.kernel.function.parameters[whole_.kernel.views[use.view]];
      r_.parameter_name = "d_" + source_.traced->texts[original.name];
      const bool is_replicated = made.form == TwinForm::replicated;
      made.array = r_.use(detail::view_parameter(
                              is_replicated ? layout_for({diff::derivative_type(twin.type)})
                                            : twin_layout(*view.layout, twin.type),
                              is_replicated ? 1 : view.rank, planned->is_written))
                       .array;
      if (!is_replicated) continue;
      Index first = size_parameter(r_, "first");
      replicated.emplace_back(twin.parameter, std::move(first), size_parameter(r_, "pitch"));
    }
    const Index replicas = size_parameter(r_, "replicas");
    for (const auto& [parameter, first, pitch] : replicated)
      twins_.at(parameter).origin =
          value_of(first + as<int64_t>(r_.new_variable(tracing::flat_launch_id(r_).position)) %
                               replicas * pitch);
  }

  void clear_shared_twins() {
    bool has_any = false;
    for (const Twin& twin : parts_.twins) {
      const auto found = twins_.find(twin.parameter);
      if (found == twins_.end() || found->second.use.view >= 0) continue;
      const Op& array = whole_.kernel.function[twin.array];
      const Scalar type = diff::derivative_type(twin.type);
      const int64_t count = static_cast<int64_t>(array.bits) / ir::size_of(twin.type);
      r_.kernel.location = array.location;
      const detail::ViewId view = detail::new_array(ir::Space::shared, layout_for({type}),
                                                    std::array{count}, "derivatives");
      found->second.array = r_.use(view).array;
      each_item_below(static_cast<int>(count), [&](const Var<int>& i) {
        r_.write(detail::element(view, std::array{i.knap_ref()})[0], r_.constant(type, 0));
      });
      has_any = true;
    }
    if (has_any) barrier();
  }

  /// Lanes past the end repeat the last item, and change nothing.
  void spread(const std::vector<Index>& counts, const Index& share) {
    const int lanes = subgroup::size();
    const Index items = as<int64_t>(r_.new_variable(log_.items));
    const bool has_rows = counts.size() > 1 && !source_.traits.is_narrow;
    const Index width = has_rows ? counts.back() : items;
    const Index runs_in_row = (width + (lanes - 1)) / lanes;
    const Index first = (group_id() * (items_in_group() / lanes) + subgroup::id()) * share;
    if (traits_.is_small) add_queues();
    for (const auto& run :
         range(first, min(first + share, has_rows ? items / width * runs_in_row : runs_in_row))) {
      const Index row = has_rows ? run / runs_in_row : Index(0);
      const Index wanted = (run - row * runs_in_row) * lanes + subgroup::lane();
      const Index column = min(wanted, width - 1);
      log_.item = value_of(row * width + column);
      std::vector<Index> ids(counts.size());
      ids.back() = column;
      Index rest = has_rows ? row : column;
      for (size_t d = counts.size() - (has_rows ? 2 : 1); d > 0; --d) {
        ids[d] = rest % counts[d];
        rest /= counts[d];
      }
      ids[0] = rest;
      reverse_item(ids, counts, value_of(wanted < width));
    }
    for (const auto& [parameter, twin] : twins_) {
      if (twin.queue) twin.queue->drain();
    }
  }

  /// For the sums of a subgroup that are made in loops, as far as shared memory lasts.
  void add_queues() {
    int64_t room = std::min<int64_t>(r_.kernel.target.max_shared_bytes, 40 << 10);
    for (const auto& [position, origin] : parts_.origins) {
      const Op& load = parts_.program.function[position];
      const auto twin = twins_.find(load.args[0]);
      if (!load.pure || twin == twins_.end() || twin->second.queue ||
          !whole_.accesses.is_in_loop(whole_.accesses.homes[origin]))
        continue;
      const Scalar type = diff::derivative_type(load.type);
      room -= SumQueue::bytes(type);
      if (room >= 0)
        twin->second.queue.emplace(r_, twin->second, type, traits_.has_private_replicas);
    }
  }

  /// The frame is a pair of slabs for each dimension, which are inside the margins of the earlier
  /// ones.
  void frame(const std::vector<Index>& counts) {
    std::vector<Index> ids(counts.size());
    Index rest = item_id();
    for (size_t slab = 0; slab < counts.size(); ++slab) {
      const auto extent = [&](size_t d) {
        return d < slab ? counts[d] - 2 * margins_[d] : d == slab ? 2 * margins_[d] : counts[d];
      };
      Index size = 1;
      for (size_t d = 0; d < counts.size(); ++d) size *= extent(d);
      if_((rest >= 0) & (rest < size), [&] {
        Index left = rest;
        for (size_t d = counts.size(); d-- > 0;) {
          const Index k = left % extent(d);
          left /= extent(d);
          ids[d] = d < slab   ? k + margins_[d]
                   : d > slab ? k
                              : select(k < margins_[d], k, k + counts[d] - 2 * margins_[d]);
        }
      });
      rest -= size;
    }
    Index item = 0;
    for (size_t d = 0; d < counts.size(); ++d) item = item * counts[d] + ids[d];
    log_.item = value_of(item);
    reverse_item(ids, counts, no_value);
  }

  void reverse_item(const std::vector<Index>& ids, const std::vector<Index>& counts,
                    Value is_real) {
    Var<bool> is_in_frame = false;
    for (size_t d = 0; d < ids.size(); ++d)
      is_in_frame |= (ids[d] < margins_[d]) | (ids[d] >= counts[d] - margins_[d]);
    TwinArrays memory(r_, whole_.accesses, parts_, twins_, {is_real, value_of(is_in_frame)},
                      traits_.has_private_replicas);
    diff::reverse_kernel(r_, for_item(r_, parts_.program, log_, ids, counts), memory);
  }

  Recorder& r_;
  const KernelSource& source_;
  const ReverseTraits& traits_;
  Analysis whole_;
  SplitKernel parts_;
  std::map<Value, TwinTraffic> traffic_;
  std::map<Value, TwinArray> twins_;
  LogArguments log_{};
  std::vector<Index> margins_;
};

}  // namespace

ReversePlan::ReversePlan(const KernelSource& source, std::vector<bool> gradients)
    : has_gradient(std::move(gradients)) {
  Analysis whole(source);
  const SplitKernel parts = whole.split_for(has_gradient);
  const ir::PerValue<bool> active =
      diff::find_active(whole.scratch.recorder(), parts.program, diff::Mode::reverse);
  const std::map<Value, TwinTraffic> all = traffic_of(whole, parts, active);
  const ir::Regions regions(parts.program.function);
  for (const Twin& twin : parts.twins) {
    const ArrayUse& use = whole.accesses.arrays.at(twin.array);
    if (!all.contains(twin.parameter) || use.view < 0) continue;
    const auto& [takes, added, loads, stores] = all.at(twin.parameter);
    const ViewTraits& view = source.traits.views[use.view];
    const auto is_added = [&, &added = added](const detail::Field& field) {
      return field.type == twin.type && added.contains(field.offset);
    };
    twins.push_back(
        {.view = use.view,
         .type = twin.type,
         .parameter = twin.parameter,
         .is_written = view.is_active || !use.is_own,
         .is_scattered = !use.is_exclusive && !takes &&
                         !whole.accesses.is_written_in(twin.array, 0, whole.kernel.function.size()),
         .is_filled = use.is_own && view.is_active && view.layout->whole == nullptr &&
                      std::ranges::all_of(view.layout->fields, is_added),
         .is_taken = takes,
         .is_own = use.is_own,
         .loads = loads,
         .stores = stores});
    TwinUse& made = twins.back();
    made.is_gatherable = made.is_scattered && !loads.empty() && !source.traced->form.grouped &&
                         !source.log.has_chains && !source.traced->checked;
    made.is_only_stored =
        view.overlap == 0 && std::ranges::all_of(use.accesses, [&](Value v) {
          return whole.kernel.function[v].code == Opcode::store && !whole.accesses.is_in_loop(v);
        });
    made.always_stores =
        std::ranges::all_of(stores, [&](Value v) { return regions.parent(v) == no_value; });
  }
  program = std::make_shared<ir::Function>(parts.program.function);
  sums_in_subgroups = std::ranges::any_of(parts.origins, [&](const auto& each) {
    return active[each.first] && parts.program.function[each.first].pure;
  });
}

void record_reverse_kernel(Recorder& r, const KernelSource& source, const ReversePlan& plan,
                           const ReverseTraits& traits) {
  ReverseKernel(r, source, plan, traits).record();
}

const Layout& twin_layout(const Layout& layout, Scalar type) {
  const auto has_type = [&](const detail::Field& field) { return field.type == type; };
  if (!ir::is_half(type) && layout.whole == nullptr && std::ranges::all_of(layout.fields, has_type))
    return layout;  // NOLINT(bugprone-return-const-ref-from-parameter): layouts live for ever
  static auto* const mutex = new std::mutex;
  static auto* const made = new std::map<std::pair<const Layout*, Scalar>, Layout>;
  const std::lock_guard lock(*mutex);
  const int scale = ir::is_half(type) ? 2 : 1;
  const auto [found, is_new] = made->try_emplace({&layout, type}, Layout{layout.size * scale, {}});
  for (const detail::Field& field : layout.fields) {
    if (is_new && has_type(field))
      found->second.fields.push_back({diff::derivative_type(type), field.offset * scale});
  }
  return found->second;
}

}  // namespace knap::library::tape
