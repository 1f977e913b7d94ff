// A tile publishes each 32 bits of a value in a word that also holds the tile's state. Relaxed
// atomics are therefore enough: words whose states agree belong to the same value.
#include "library/group/lookback.hpp"

#include "library/algorithms/scan.hpp"
#include "library/group/collectives.hpp"
#include "target/target_info.hpp"

namespace knap::library {
namespace {

using detail::Shuffle;

/// Padded to 32 bytes, because tiles that share 32 bytes slow each other's atomics.
int64_t words_per_tile(const Layout& total) {
  int64_t words = 0;
  for (const detail::Field& field : total.fields) words += ir::size_of(field.type) == 8 ? 2 : 1;
  return divide_up(words, 4) * 4;
}

}  // namespace

Index claim_tile(ScanPhase phase, const Array& counters, const Index& counter) {
  if (phase != ScanPhase::single_pass || features_of(target()).groups_start_in_order)
    return group_id();
  Index ticket;
  if_(flat_local_id() == 0, [&] {
    ticket = as<int64_t>(
        detail::copy(detail::atomic(ir::Atomic::add, counters.element(counter)[0],
                                    {detail::ref_of(1)}, std::memory_order_relaxed, Scope::device),
                     Scalar::i64));
  });
  return as<int64_t>(broadcast_where(detail::scalars_of(ticket), flat_local_id() == 0)[0]);
}

Index claim_tile(ScanPhase phase, const Array& tile_status, const Layout& total) {
  return claim_tile(phase, tile_status, group_count() * words_per_tile(total));
}

DecoupledLookback::DecoupledLookback(ScanPhase phase, const Array& tile_status, const Index& tile,
                                     Scalars total, Apply op)
    : phase_(phase),
      tile_status_(tile_status),
      tile_(tile),
      total_(std::move(total)),
      op_(std::move(op)) {
  if (phase == ScanPhase::downsweep) return;
  if_(flat_local_id() == 0, [&] {
    if (phase == ScanPhase::reduce) return tile_status.store(tile_, total_);
    publish(total_, select(tile_ == 0, static_cast<uint32_t>(TileState::has_prefix),
                           static_cast<uint32_t>(TileState::has_total)));
  });
}

void DecoupledLookback::publish(const Scalars& value, const Var<uint32_t>& state) const {
  Index word = tile_ * words_per_tile(layout_for(value));
  for (const ScalarRef scalar : value) {
    const int size = ir::size_of(type_of(scalar));
    const Var<uint64_t> bits = as<uint64_t>(
        detail::copy(detail::reinterpret(scalar, ir::unsigned_of_size(size)), Scalar::u64));
    for (int shift = 0; shift < 8 * size; shift += 32)
      atomic_store(tile_status_.at<uint64_t>(word++),
                   cast<uint64_t>(state) << 32 | (bits >> shift & UINT32_MAX));
  }
}

// Each lane waits for one tile. Lanes that would fall before tile 0 read tile 0.
DecoupledLookback::Window DecoupledLookback::poll(const Index& first_tile) const {
  const Index first_word =
      max(first_tile + subgroup::lane(), 0) * words_per_tile(layout_for(total_));
  const Scalars value = detail::copy(total_);
  Var<uint32_t> state;
  const auto is_incomplete = [&] {
    Var<bool> is_torn = false;
    int words = 0;
    for (const ScalarRef scalar : value) {
      const int size = ir::size_of(type_of(scalar));
      Var<uint64_t> bits;
      for (int shift = 0; shift < 8 * size; shift += 32, ++words) {
        const Var<uint64_t> word = atomic_load(tile_status_.at<uint64_t>(first_word + words));
        if (words == 0) state = cast<uint32_t>(word >> 32);
        if (words > 0) is_torn = is_torn || state != cast<uint32_t>(word >> 32);
        bits |= (word & UINT32_MAX) << shift;
      }
      detail::assign(scalar,
                     detail::reinterpret(detail::copy(bits.knap_ref(), ir::unsigned_of_size(size)),
                                         type_of(scalar)));
    }
    return subgroup::any(is_torn || state == static_cast<uint32_t>(TileState::empty));
  };
  while_(is_incomplete, [] {});
  return {value, 63 - countl_zero(
                          subgroup::ballot(state == static_cast<uint32_t>(TileState::has_prefix)))};
}

Scalars DecoupledLookback::fold_in_any_grouping() const {
  const int lanes = subgroup::size();
  Index first_tile = tile_;
  const Maybe later = maybe(detail::copy(total_), false);
  Var<bool> is_done = false;
  while_([&] { return !is_done; },
         [&] {
           first_tile -= lanes;
           auto [value, last_prefix] = poll(first_tile);
           for (int distance = 1; distance < lanes; distance *= 2)
             value = select_each(subgroup::lane() + distance < lanes,
                                 combine(op_, value, shuffle_each(Shuffle::down, value, distance)),
                                 value);
           const Scalars window_total = shuffle_each(Shuffle::index, value, max(last_prefix, 0));
           detail::assign_each(later.value,
                               combine_present(op_, maybe(window_total, true), later).value);
           detail::assign(later.is_present, detail::ref_of(true));
           is_done = last_prefix >= 0;
         });
  return later.value;
}

// Float prefixes are combined in tile order, so the result is the same whichever prefix the
// look-back finds, and does not depend on scheduling.
Scalars DecoupledLookback::fold_left_to_right() const {
  const int lanes = subgroup::size();
  Index first_tile = tile_ - lanes;
  const Scalars total = detail::copy(total_);
  Var<bool> has_started = false;
  while_([&] { return first_tile < tile_; },
         [&] {
           const Window seen = poll(first_tile);
           has_started = has_started || seen.last_prefix >= 0;
           if_(has_started, [&] {
             Scalars so_far = total;
             for (int lane = 0; lane < lanes; ++lane)
               so_far = combine_present(op_, maybe(so_far, lane > seen.last_prefix),
                                        shuffle_each(Shuffle::index, seen.value, lane));
             detail::assign_each(total, so_far);
           });
           first_tile += select(has_started, lanes, -lanes);
         });
  return total;
}

Maybe DecoupledLookback::exclusive_prefix() const {
  const Scalars before = detail::copy(total_);
  if (phase_ == ScanPhase::downsweep) {
    if_(tile_ > 0, [&] { detail::assign_each(before, tile_status_.load(tile_ - 1)); });
    return maybe(before, tile_ > 0);
  }
  if_(tile_ > 0 && subgroup::id() == 0, [&] {
    detail::assign_each(
        before, has_floats(layout_for(total_)) ? fold_left_to_right() : fold_in_any_grouping());
    if_(subgroup::lane() == 0, [&] {
      publish(combine(op_, before, total_), static_cast<uint32_t>(TileState::has_prefix));
    });
  });
  return maybe(broadcast_where(before, flat_local_id() == 0), tile_ > 0);
}

void run_scan_phases(const Target& target, bool has_one_tile,
                     const std::function<void(ScanPhase)>& run,
                     const std::function<void()>& scan_totals) {
  if (can_look_back(target)) return run(ScanPhase::single_pass);
  if (!has_one_tile) {
    run(ScanPhase::reduce);
    scan_totals();
  }
  run(ScanPhase::downsweep);
}

void launch_with_lookback(const ArrayCall& call, int64_t tiles, const Layout& total,
                          const std::shared_ptr<const trace::Lambda>& op,
                          const std::function<void(ScanPhase, const HostArray&)>& run) {
  const int tickets = features_of(call.target()).groups_start_in_order ? 0 : 1;
  const HostArray tile_status =
      can_look_back(call.target())
          ? call.allocate(detail::layout_of<uint64_t>(), tiles * words_per_tile(total) + tickets,
                          tiles + tickets > 1)
          : call.allocate(total, tiles);
  run_scan_phases(
      call.target(), tiles <= 1, [&](ScanPhase phase) { run(phase, tile_status); },
      [&] { scan_into(call, tile_status, tile_status, nullptr, op); });
}

}  // namespace knap::library
