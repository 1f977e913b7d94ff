// Histograms. A group counts its chunk in shared memory. Each lane gets a private copy of the bins
// if they fit, so that no distribution of values causes bank conflicts.
#include "library/algorithms/histogram.hpp"

#include "library/algorithms/filter.hpp"
#include "library/graph/output.hpp"
#include "library/group/tiles.hpp"
#include "runtime/memory/memory.hpp"

namespace knap::library {
namespace {

/// If `copies` is 0, the group adds straight to the totals.
struct Bins {
  int capacity;
  int copies;
  int is_weighted;
};

void add_atomically(const Scalars& element, ScalarRef amount, Scope scope) {
  detail::atomic(ir::Atomic::add, element[0], {amount}, std::memory_order_relaxed, scope);
}

template <class Add>
void each_bin(const Element& element, bool is_weighted, const Index& limit, Add add) {
  for (const ScalarRef number :
       std::span(element.value).first(is_weighted ? 1 : element.value.size())) {
    const Index bin = as<int64_t>(detail::copy(number, Scalar::i64));
    const Var<bool> is_kept = element.is_kept ? as<bool>(*element.is_kept) : Var<bool>(true);
    if_(is_kept && bin >= 0 && bin < limit,
        [&] { add(bin, is_weighted ? element.value[1] : detail::ref_of(1)); });
  }
}

void count_chunk(const Array& in, const Array& totals, const Index& size, const Index& bin_count,
                 const Index& chunk_tiles, const Tiling& tiling, const Bins& bins) {
  const auto each_in_chunk = [&](const Index& limit, auto add) {
    const Index begin = group_id() * chunk_tiles * tiling.size();
    const Index end = min(begin + chunk_tiles * tiling.size(), size);
    each_tile(in, tiling, begin, end, [&](const Elements& all) {
      for (const Element& each : all) each_bin(each, bins.is_weighted != 0, limit, add);
    });
  };
  const auto add_to_total = [&](const Index& bin, ScalarRef amount) {
    add_atomically(totals.element(bin), amount, Scope::device);
  };
  if (bins.copies == 0) return each_in_chunk(bin_count, add_to_total);

  const Layout& counter = bins.is_weighted != 0 ? totals.layout() : detail::layout_of<uint32_t>();
  const ScratchArray counts(detail::Space::shared, counter, bins.capacity * bins.copies, "counts");
  const Scalars zero = detail::constants(counter, nullptr);
  for (const auto& i : workgroup::parallel(range(bins.capacity * bins.copies)))
    counts.store(i, zero);
  barrier();
  const Var<int> my_copy = local_id() & (bins.copies - 1);
  each_in_chunk(bins.capacity, [&](const Index& bin, ScalarRef amount) {
    add_atomically(counts.element(cast<int>(bin) * bins.copies + my_copy), amount,
                   Scope::workgroup);
  });
  barrier();
  for (const auto& bin : workgroup::parallel(range(cast<int>(bin_count)))) {
    Scalars total = zero;
    for (int k = 0; k < bins.copies; ++k)
      total = combine(by_scalar(ScalarOp::add), total,
                      counts.load(bin * bins.copies + ((bin + k) & (bins.copies - 1))));
    if_(as<bool>(detail::copy(total[0], Scalar::boolean)), [&] { add_to_total(bin, total[0]); });
  }
}

// Sorts instead of using atomics, whose order would make float sums differ from run to run.
HostArray sum_by_sorting(const ArrayCall& call, const HostArray& bins, const HostArray& weights,
                         int64_t count) {
  const Layout& key =
      count < UINT32_MAX ? detail::layout_of<uint32_t>() : detail::layout_of<int64_t>();
  const auto in_range = [&](const Scalars& number) {
    const Index bin = as<int64_t>(detail::copy(number[0], Scalar::i64));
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
  compact(call,
          detail::totals_by_key(keys, values, {by_scalar(ScalarOp::add), values->layout}, pair,
                                call.options),
          runs, call.allocate(detail::layout_of<int64_t>(), 1));
  const auto part = [&](size_t first, const Layout& layout) {
    return taken_from(runs, first, layout, call.options);
  };
  return call.evaluated(
      detail::scattered(part(1, *values->layout), part(0, key), count, call.options));
}

}  // namespace

void add_to_bins(const ArrayCall& call, const HostArray& in, bool is_weighted,
                 const HostArray& totals) {
  const int64_t counter_bytes = is_weighted ? totals->layout->size : 4;
  const auto capacity = static_cast<int64_t>(
      std::bit_ceil(static_cast<uint64_t>(std::max<int64_t>(totals->size(), 256))));
  const HistogramPolicy policy =
      histogram_policy(call.target(), capacity, counter_bytes, in->widest_element, in->size());
  const int copies = policy.copies;
  const Tiling tiling = Tiling::of(call, in, 0, policy.tile);
  const int64_t tiles = tiling.tiles_in(in->size());
  const int64_t min_tiles =
      divide_up(policy.min_chunk, tiling.size() * std::ssize(in->layout->fields));
  const int64_t chunk_tiles =
      std::clamp<int64_t>(divide_up(tiles, policy.max_groups), std::max<int64_t>(min_tiles, 1),
                          (1 << 28) / tiling.size());
  launch(
      call, {"histogram", Groups{divide_up(tiles, chunk_tiles), tiling.items()}}, count_chunk,
      In{in}, Out{totals}, in->size(), totals->size(), chunk_tiles, CompileTime{tiling},
      CompileTime{Bins{copies > 0 ? static_cast<int>(capacity) : 0, copies, is_weighted ? 1 : 0}});
}

}  // namespace knap::library

namespace knap::detail {

using namespace library;

UntypedSpan count_bins(const HostArray& given_bins, const HostArray& given_weights, int64_t count,
                       const Layout& total, const HostArray& to, CallOptions options) {
  const ArrayCall call({given_bins, given_weights, to}, options);
  if (count < 0) ir::fail(options, "a histogram cannot have {} bins", count);
  std::optional<Output> out;
  if (to != nullptr) out.emplace(call, to, total, count).flatten();
  const HostArray bin_indices = call.readable(given_bins);
  const HostArray weights = call.readable(given_weights);
  const bool is_weighted = weights != nullptr;
  const HostArray in = flat(
      is_weighted ? zipped(bin_indices, converted(weights, total, options), options) : bin_indices,
      options);
  const bool has_atomics = total.size == 4 || call.target().has_64_bit_atomics;
  HostArray totals;
  if (is_weighted && (has_floats(total) || total.fields.size() > 1 || !has_atomics)) {
    totals = sum_by_sorting(call, flat(bin_indices, options),
                            converted(flat(weights, options), total, options), count);
  } else {
    const Layout& counter = has_atomics || in->size() > UINT32_MAX ? total : layout_of<uint32_t>();
    const HostArray direct = out && out->is_safe_from({in}) ? out->array() : nullptr;
    if (direct != nullptr && direct->kind().is_memory && direct->layout == &counter &&
        direct->span.spacing() == 1) {
      clear({*call.device, options.stream}, direct->span, options);
      totals = direct;
    } else {
      totals = call.allocate(counter, count, true);
    }
    if (count > 0) add_to_bins(call, in, is_weighted, totals);
  }
  if (!out)
    return totals->layout == &total ? totals->span
                                    : evaluate_array(converted(totals, total, options), options);
  if (totals != out->array()) copy_elements(call, totals, out->array());
  return out->array()->span;
}

}  // namespace knap::detail
