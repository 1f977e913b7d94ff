// Histograms of integers. A group counts its chunk in shared memory. Each lane gets a private copy
// of the bins if they fit, so that no distribution of values causes bank conflicts. If not even one
// copy fits, shared memory is a cache of the bins that the group meets first, which include any
// that are common.
#include "library/algorithms/histogram.hpp"

#include "library/algorithms/fixed_order.hpp"
#include "library/algorithms/shared_counters.hpp"
#include "library/graph/output.hpp"
#include "library/group/tiles.hpp"
#include "library/tape/folds.hpp"
#include "runtime/memory/memory.hpp"

namespace knap::library {
namespace {

/// If `copies` is 0, `capacity` is the size of the cache, which may be 0 too.
struct Bins {
  int capacity;
  int copies;
  int is_weighted;
};

void add_atomically(const Scalars& element, ScalarRef amount, Scope scope) {
  detail::atomic(ir::Atomic::add, element[0], {amount}, std::memory_order_relaxed, scope);
}

/// A hash table of counters. A bin may take either of two slots, and keeps it.
class BinCache {
 public:
  /// Every item must call this. The barrier in the constructor of the counters also covers the
  /// owners.
  BinCache(const Layout& counter, int slots)
      : owners_(free_slots(slots)), counts_(counter, slots, 1), slots_(slots) {}

  /// Returns whether the bin is in the cache.
  Var<bool> add(const Var<uint32_t>& bin, ScalarRef amount) const {
    // Each group has its own collisions.
    const Var<uint32_t> hash = bin * (0x9E3779B1U + 0x3C6EF372U * cast<uint32_t>(group_id()));
    Var<int> slot = cast<int>(hash >> (32 - std::countr_zero<unsigned>(slots_)));
    Var<bool> is_held = claims(slot, bin);
    if_(!is_held, [&] {
      slot ^= cast<int>(hash >> 8 | 1U) & (slots_ - 1);
      is_held = claims(slot, bin);
    });
    if_(is_held, [&] { counts_.add(slot, amount); });
    return is_held;
  }

  void each_total(const std::function<void(const Index&, ScalarRef)>& use) const {
    counts_.each_total(slots_, [&](const Var<int>& slot, ScalarRef total) {
      use(cast<int64_t>(owners_[slot]), total);
    });
  }

 private:
  static constexpr uint32_t nobody = UINT32_MAX;

  static Shared<uint32_t> free_slots(int slots) {
    Shared<uint32_t> owners(slots, "owners");
    each_item_below(slots, [&](const Var<int>& slot) { owners[slot] = nobody; });
    return owners;
  }

  Var<bool> claims(const Var<int>& slot, const Var<uint32_t>& bin) const {
    Var<uint32_t> owner = atomic_load(owners_[slot]);
    if_(owner == nobody, [&] { owner = atomic_compare_exchange(owners_[slot], nobody, bin); });
    return (owner == bin) | (owner == nobody);
  }

  const Shared<uint32_t> owners_;
  const SharedCounters counts_;
  const int slots_;
};

template <class Add>
void if_in_range(const Element& element, bool is_weighted, const Index& limit, Add add) {
  const Index bin = as_index(element.value);
  if_(is_kept(element) && bin >= 0 && bin < limit,
      [&] { add(bin, is_weighted ? element.value[1] : detail::ref_of(1)); });
}

void count_chunk(const Array& in, const Array& totals, const Index& size, const Index& bin_count,
                 const Index& chunk_tiles, const Tiling& tiling, const Bins& bins) {
  const auto each_in_chunk = [&](const Index& limit, auto add) {
    const Index begin = group_id() * chunk_tiles * tiling.size();
    const Index end = min(begin + chunk_tiles * tiling.size(), size);
    each_tile(in, tiling, begin, end, [&](const Elements& all) {
      for (const Element& each : all) if_in_range(each, bins.is_weighted != 0, limit, add);
    });
  };
  const auto add_to_total = [&](const Index& bin, ScalarRef amount) {
    add_atomically(totals.element(bin), amount, Scope::device);
  };
  if (bins.capacity == 0) return each_in_chunk(bin_count, add_to_total);

  const Layout& counter = bins.is_weighted != 0 ? totals.layout() : detail::layout_of<uint32_t>();
  if (bins.copies == 0) {
    const BinCache cache(counter, bins.capacity);
    each_in_chunk(bin_count, [&](const Index& bin, ScalarRef amount) {
      if_(!cache.add(cast<uint32_t>(bin), amount), [&] { add_to_total(bin, amount); });
    });
    return cache.each_total(add_to_total);
  }
  const SharedCounters counts(counter, bins.capacity, bins.copies);
  each_in_chunk(bins.capacity,
                [&](const Index& bin, ScalarRef amount) { counts.add(cast<int>(bin), amount); });
  counts.each_total(cast<int>(bin_count),
                    [&](const Var<int>& bin, ScalarRef total) { add_to_total(bin, total); });
}

/// Adds to `totals`, a span of 32- or 64-bit integers. An element is a bin, and with `is_weighted`
/// also the amount to add.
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
  const int64_t chunk_tiles = policy.tiles_per_group(tiling.size(), in->size(), 1);
  launch(call, {"histogram", Groups{divide_up(tiles, chunk_tiles), tiling.items()}}, count_chunk,
         In{in}, Out{totals}, in->size(), totals->size(), chunk_tiles, CompileTime{tiling},
         CompileTime{Bins{copies > 0 ? static_cast<int>(capacity) : policy.cache_slots, copies,
                          is_weighted ? 1 : 0}});
}

}  // namespace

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
  const HostArray both =
      is_weighted ? zipped(bin_indices, converted(weights, total, options), options) : bin_indices;
  const HostArray in =
      needs_fixed_order(call, total) ? flat(both, options) : flat_in_any_order(both, options);
  if (has_floats(total) && tape::is_followed(call, {in, to})) {
    const HostArray sums = call.allocate(total, count);
    {
      const tape::ModeScope detached(tape::Mode::detached);
      count_bins(bin_indices, weights, count, total, sums, options);
    }
    if (is_weighted) tape::note_sums(call, in, sums);
    if (out) copy_elements(call, sums, out->array());
    return out ? out->array()->span : sums->span;
  }
  const tape::ModeScope detached(tape::Mode::detached);
  const bool has_atomics =
      total.size == 4 || (call.target().has_64_bit_atomics &&
                          (!is_weighted || features_of(call.target()).has_shared_64_bit_atomics));
  HostArray totals = needs_fixed_order(call, total)
                         ? nullptr
                         : count_bins_serially(call, in, is_weighted, total, count);
  if (totals == nullptr && is_weighted &&
      (has_floats(total) || total.fields.size() > 1 || !has_atomics)) {
    totals = sum_in_bins(call, in, total, count);
  } else if (totals == nullptr) {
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
