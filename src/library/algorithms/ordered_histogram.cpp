// Histograms that add their weights in the same order on every run. Each subgroup has its own
// copies of the bins, and lanes that share a copy take turns. If no copies fit, the elements are
// sorted by bin.
#include "library/algorithms/fixed_order.hpp"
#include "library/algorithms/histogram.hpp"
#include "library/algorithms/reduce.hpp"
#include "library/algorithms/reduce_by_key.hpp"

namespace knap::library {
namespace {

/// `totals` has a row for each bin, with an element for each group.
void sum_chunk_in_bins(const Array& in, const Array& totals, const Index& size, const Index& bins,
                       const Index& chunk_tiles, const Tiling& tiling, int capacity, int copies) {
  const Apply add = by_scalar(ScalarOp::add);
  const int all_copies = tiling.subgroups * copies;
  const ScratchArray sums(detail::Space::shared, totals.layout(), int64_t{capacity} * all_copies,
                          "sums");
  const Scalars zero = detail::constants(totals.layout(), nullptr);
  each_item_below(cast<int>(bins) * all_copies, [&](const Var<int>& i) { sums.store(i, zero); });
  barrier();
  const Var<int> own_copy = subgroup::id() * copies + subgroup::lane() % copies;
  const auto add_all = [&](const Elements& all) {
    for (const Element& each : all) {
      const Index bin = as_index(each.value);
      if_(is_kept(each) & (cast<uint64_t>(bin) < cast<uint64_t>(bins)), [&] {
        const Var<int> slot = cast<int>(bin) * all_copies + own_copy;
        sums.store(slot, combine(add, sums.load(slot), {each.value.begin() + 1, each.value.end()}));
      });
    }
  };
  const Index begin = group_id() * chunk_tiles * tiling.size();
  each_tile(in, tiling, begin, min(begin + chunk_tiles * tiling.size(), size),
            [&](const Elements& all) {
              if (copies == tiling.lanes) return add_all(all);
              for (const auto& turn : range(tiling.lanes / copies)) {
                if_(subgroup::lane() / copies == turn, [&] { add_all(all); });
                subgroup::barrier();
              }
            });
  barrier();
  for (int half = all_copies / 2; half > 0; half /= 2) {
    each_item_below(cast<int>(bins) * half, [&](const Var<int>& i) {
      const Var<int> slot = i / half * all_copies + i % half;
      sums.store(slot, combine(add, sums.load(slot), sums.load(slot + half)));
    });
    barrier();
  }
  each_item_below(cast<int>(bins), [&](const Var<int>& bin) {
    totals.store(bin * group_count() + group_id(), sums.load(bin * all_copies));
  });
}

HostArray sum_in_copies(const ArrayCall& call, const HostArray& in, const Layout& total,
                        int64_t count, int capacity, const HistogramPolicy& policy) {
  const Tiling tiling = Tiling::of(call, in, 0, policy.tile);
  const int64_t chunk_tiles = policy.tiles_per_group(tiling.size(), in->size(), 1);
  const int64_t groups = std::max<int64_t>(divide_up(tiling.tiles_in(in->size()), chunk_tiles), 1);
  const HostArray partials = call.allocate(total, count * groups);
  launch(call, {"ordered_histogram", Groups{groups, tiling.items()}}, sum_chunk_in_bins, In{in},
         Out{partials}, in->size(), count, chunk_tiles, CompileTime{tiling}, CompileTime{capacity},
         CompileTime{policy.copies});
  const HostArray totals = call.allocate(total, count);
  const std::vector<std::byte> zero(total.size);
  reduce_into({call,
               {total, zero.data()},
               InitialValue::identity,
               call.trace({by_scalar(ScalarOp::add), &total}),
               true},
              partials, totals, groups);
  return totals;
}

HostArray sum_by_sorting(const ArrayCall& call, const HostArray& bins, const HostArray& weights,
                         int64_t count) {
  const Layout& key =
      count < UINT32_MAX ? detail::layout_of<uint32_t>() : detail::layout_of<int64_t>();
  const auto in_range = [&](const Scalars& number) {
    const Index bin = as_index(number);
    return converted(detail::scalars_of(select(bin >= 0 && bin < param(count), bin, param(count))),
                     key);
  };
  const HostArray keys =
      call.evaluated(detail::transformed({bins}, {in_range, &key}, call.options));
  const HostArray values = call.evaluated(weights);
  detail::sort_arrays(keys, values, {}, call.options);
  const Layout& pair = *zipped(keys, values, call.options)->layout;
  // Counting the runs would block the host. So allocate one run for each bin and one for the keys
  // outside, and give the unused entries a key that is out of range.
  const HostArray runs = call.allocate(pair, std::min(keys->size(), count + 1));
  detail::fill_array(runs, std::vector<uint8_t>(pair.size, 0xFF).data(), call.options);
  reduce_runs(call, keys, values, {by_scalar(ScalarOp::add), values->layout}, pair, runs,
              call.allocate(detail::layout_of<int64_t>(), 1));
  const auto part = [&](size_t first, const Layout& layout) {
    return taken_from(runs, first, layout, call.options);
  };
  return call.evaluated(
      detail::scattered(part(1, *values->layout), part(0, key), count, call.options));
}

}  // namespace

HostArray sum_in_bins(const ArrayCall& call, const HostArray& in, const Layout& total,
                      int64_t count) {
  const auto capacity =
      static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(std::max<int64_t>(count, 8))));
  const std::optional<HistogramPolicy> policy =
      ordered_histogram_policy(call.target(), capacity, total.size, in->widest_element);
  if (policy && !needs_fixed_order(call, total))
    return sum_in_copies(call, in, total, count, static_cast<int>(capacity), *policy);
  return sum_by_sorting(call,
                        taken_from(in, 0, layout_for({in->layout->fields[0].type}), call.options),
                        taken_from(in, 1, total, call.options), count);
}

}  // namespace knap::library
