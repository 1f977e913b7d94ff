
#include "library/group/lookback.hpp"

#include "library/algorithms/scan.hpp"
#include "library/group/collectives.hpp"
#include "target/target_info.hpp"

namespace knap::library {

using detail::Shuffle;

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

Index claim_tile(ScanPhase phase, const TileStatus& tile_status, const Layout& total) {
  return claim_tile(
      phase, tile_status.words,
      (group_count() + group_count() / subgroup::size()) * TileStatus::words_per_tile(total));
}

DecoupledLookback::DecoupledLookback(ScanPhase phase, const TileStatus& tile_status,
                                     const Index& tile, Scalars total, Apply op, bool restarts)
    : phase_(phase),
      tile_status_(tile_status),
      tile_(tile),
      total_(std::move(total)),
      op_(std::move(op)),
      restarts_(restarts) {
  if (phase == ScanPhase::downsweep) return;
  if_(flat_local_id() == 0, [&] {
    if (phase == ScanPhase::reduce) return tile_status.words.store(tile_, total_);
    const Var<bool> is_prefix =
        (tile_ == 0) | (restarts ? as<bool>(total_.back()) : Var<bool>(false));
    tile_status.publish(
        tile_, total_,
        select(is_prefix, code_of(TileState::has_prefix), code_of(TileState::has_total)));
  });
}

// Each lane waits for one tile. Lanes that would fall before tile 0 read tile 0.
DecoupledLookback::Window DecoupledLookback::poll(const Index& first_tile) const {
  const Index tile = max(first_tile + subgroup::lane(), 0);
  const Scalars value = detail::copy(total_);
  Var<uint32_t> state;
  const auto is_incomplete = [&] {
    state = tile_status_.read(tile, value);
    return subgroup::any(state == code_of(TileState::empty));
  };
  while_(is_incomplete, [] {});
  return {value, 63 - countl_zero(subgroup::ballot(state == code_of(TileState::has_prefix)))};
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
  if_(subgroup::lane() == 0, [&] {
    tile_status_.publish(tile_, combine(op_, later.value, total_), code_of(TileState::has_prefix));
  });
  return later.value;
}

// For floats, whose sums must not depend on which prefix the look-back happens to find. The tiles
// form blocks of one for each lane. A fixed tree combines the tiles within a block, and the blocks
// are combined strictly in order. The last tile of a block publishes the block's status, after that
// of all the tiles.
Scalars DecoupledLookback::fold_by_blocks() const {
  const int lanes = subgroup::size();

  const Index block = tile_ >> std::countr_zero<unsigned>(lanes);
  const Var<int> place = cast<int>(tile_) & (lanes - 1);
  const Index blocks_status = group_count();
  const Scalars seen = detail::copy(total_);
  while_(
      [&] {
        Var<bool> is_missing = false;
        if_(subgroup::lane() < place,
            [&] { is_missing = tile_status_.read(block * lanes + subgroup::lane(), seen) == 0U; });
        return subgroup::any(is_missing);
      },
      [] {});
  const Scalars in_block = detail::scan_lanes(seen, op_);
  const Var<bool> publishes = (place == lanes - 1) & (subgroup::lane() == lanes - 1);
  if_(publishes, [&] {
    tile_status_.publish(
        blocks_status + block, in_block,
        select(block == 0, code_of(TileState::has_prefix), code_of(TileState::has_total)));
  });
  const Scalars before = detail::copy(shuffle_each(Shuffle::up, in_block, 1));
  detail::assign_each(before, shuffle_each(Shuffle::index, before, place));
  if_(block > 0, [&] {
    Var<uint64_t> prefixes;
    while_(
        [&] {
          const Var<uint32_t> state =
              tile_status_.read(blocks_status + max(block - lanes + subgroup::lane(), 0), seen);
          prefixes = subgroup::ballot(state == code_of(TileState::has_prefix));
          return subgroup::any(state == code_of(TileState::empty)) | (prefixes == 0U);
        },
        [] {});
    Var<int> lane = 63 - countl_zero(prefixes);
    const Scalars earlier = detail::copy(shuffle_each(Shuffle::index, seen, lane));
    while_([&] { return lane < lanes - 1; },
           [&] {
             lane += 1;
             detail::assign_each(earlier,
                                 combine(op_, earlier, shuffle_each(Shuffle::index, seen, lane)));
           });
    if_(publishes, [&] {
      tile_status_.publish(blocks_status + block, combine(op_, earlier, in_block),
                           code_of(TileState::has_prefix));
    });
    detail::assign_each(before,
                        combine_present(op_, maybe(earlier, true), maybe(before, place > 0)).value);
  });
  return before;
}

// Only the data decides this, so floats still get the same bits on every run.
Var<bool> DecoupledLookback::takes_shortcut(const Scalars& before) const {
  Var<bool> is_taken = false;
  if (!restarts_) return is_taken;
  const bool is_by_blocks = has_floats(layout_for(total_));
  const int last = subgroup::size() - 1;
  if_(tile_ > 0 && (is_by_blocks ? (tile_ & last) != last : Var<bool>(true)), [&] {
    while_([&] { return subgroup::any(tile_status_.read(tile_ - 1, before) == 0U); }, [] {});
    detail::assign_each(before, shuffle_each(Shuffle::index, before, 0));
    is_taken = subgroup::any(as<bool>(before.back()));
    if (is_by_blocks) return;
    if_(is_taken && !as<bool>(total_.back()) && subgroup::lane() == 0, [&] {
      tile_status_.publish(tile_, combine(op_, before, total_), code_of(TileState::has_prefix));
    });
  });
  return is_taken;
}

Maybe DecoupledLookback::exclusive_prefix() const {
  const Scalars before = detail::copy(total_);
  if (phase_ == ScanPhase::downsweep) {
    if_(tile_ > 0, [&] { detail::assign_each(before, tile_status_.words.load(tile_ - 1)); });
    return maybe(before, tile_ > 0);
  }
  const bool is_by_blocks = has_floats(layout_for(total_));
  if_((is_by_blocks ? Var<bool>(true) : tile_ > 0) & (subgroup::id() == 0), [&] {
    if_(!takes_shortcut(before), [&] {
      detail::assign_each(before, is_by_blocks ? fold_by_blocks() : fold_in_any_grouping());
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
                          const std::shared_ptr<const tracing::Lambda>& op,
                          const std::function<void(ScanPhase, const HostTileStatus&)>& run) {
  const HostTileStatus status =
      can_look_back(call.target())
          ? HostTileStatus::of(call, tiles + tiles / call.target().subgroup_size, total,
                               !features_of(call.target()).groups_start_in_order)
          : HostTileStatus{call.allocate(total, tiles)};
  run_scan_phases(
      call.target(), tiles <= 1, [&](ScanPhase phase) { run(phase, status); },
      [&] { scan_into(call, status.words, status.words, nullptr, op); });
}

}  // namespace knap::library
