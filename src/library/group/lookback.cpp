
#include "library/group/lookback.hpp"

#include "library/group/collectives.hpp"
#include "target/target_info.hpp"

namespace knap::library {

using detail::Shuffle;

DecoupledLookback::DecoupledLookback(const Lookback& memory, const TileTurn& turn, Scalars total,
                                     Apply op, bool restarts)
    : turn_(turn),
      tile_status_(memory.status),
      tile_(turn.tile()),
      total_(std::move(total)),
      op_(std::move(op)),
      restarts_(restarts) {
  if_(flat_local_id() == 0, [&] {
    const Var<bool> is_prefix =
        (tile_ == 0) | (restarts ? as<bool>(total_.back()) : Var<bool>(false));
    tile_status_.publish(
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
    return turn_.may_poll(subgroup::any(state == code_of(TileState::empty)));
  };
  while_(is_incomplete, [] {});
  return {value, 63 - countl_zero(subgroup::ballot(state == code_of(TileState::has_prefix)))};
}

Scalars DecoupledLookback::fold_in_any_grouping() const {
  const int lanes = subgroup::size();
  Index first_tile = tile_;
  const Maybe later = maybe(detail::copy(total_), false);
  Var<bool> is_done = false;
  while_([&] { return turn_.may_poll(!is_done); },
         [&] {
           first_tile -= lanes;
           auto [value, last_prefix] = poll(first_tile);
           if (turn_.is_bounded()) if_(turn_.is_tired(), [] { break_(); });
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
  turn_.unless_tired([&] {
    if_(subgroup::lane() == 0, [&] {
      tile_status_.publish(tile_, combine(op_, later.value, total_),
                           code_of(TileState::has_prefix));
    });
  });
  return later.value;
}

Scalars DecoupledLookback::scan_block(const Index& block, const Var<int>& count,
                                      const Scalars& seen) const {
  const Scalars own = turn_.is_bounded() ? detail::copy(seen) : Scalars();
  while_(
      [&] {
        Var<bool> is_missing = false;
        if_(subgroup::lane() < count, [&] {
          is_missing = tile_status_.read(block * subgroup::size() + subgroup::lane(), seen) == 0U;
        });
        return turn_.may_poll(subgroup::any(is_missing));
      },
      [] {});
  // The operator must never see a value that is not there yet.
  return detail::scan_lanes(turn_.is_bounded() ? select_each(turn_.is_tired(), own, seen) : seen,
                            op_);
}

Scalars DecoupledLookback::wait_for_blocks(const Index& block, const Scalars& seen) const {
  const int lanes = subgroup::size();
  Var<uint64_t> prefixes;
  while_(
      [&] {
        const Var<uint32_t> state =
            tile_status_.read(group_count() + max(block - lanes + subgroup::lane(), 0), seen);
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
  return earlier;
}

// Goes back to the last prefix, however far that is, and then forward. A block whose last tile has
// not published for it is computed from its tiles, with the same bits.
Scalars DecoupledLookback::rebuild_blocks(const Index& block, const Scalars& seen) const {
  const int lanes = subgroup::size();
  Index first = block;
  Var<uint32_t> state;
  const auto read_window = [&] {
    state = tile_status_.read(group_count() + max(first + subgroup::lane(), 0), seen);
  };
  Var<uint64_t> prefixes;
  while_([&] { return turn_.may_poll((prefixes == 0U) & (first > 0)); },
         [&] {
           first -= lanes;
           read_window();
           prefixes = subgroup::ballot(state == code_of(TileState::has_prefix));
         });
  const Scalars earlier = detail::copy(total_);
  Index next = max(first + (63 - countl_zero(prefixes)), 0);
  while_([&] { return (next < block) & !turn_.is_tired(); },
         [&] {
           if_(next == first + lanes, [&] {
             first = next;
             read_window();
           });
           const Var<int> lane = cast<int>(next - first);
           const Scalars value = detail::copy(shuffle_each(Shuffle::index, seen, lane));
           const Var<uint32_t> known = subgroup::shuffle(state, lane);
           if_(known == code_of(TileState::empty), [&] {
             detail::assign_each(
                 value, shuffle_each(Shuffle::index, scan_block(next, lanes, detail::copy(total_)),
                                     lanes - 1));
           });
           const Var<bool> is_prefix = (known == code_of(TileState::has_prefix)) | (next == 0);
           detail::assign_each(earlier, combine_present(op_, maybe(earlier, !is_prefix), value));
           next += 1;
         });
  return earlier;
}

// For floats, whose sums must not depend on which prefix the look-back happens to find. The tiles
// form blocks of one for each lane. A fixed tree combines the tiles within a block, and the blocks
// are combined strictly in order. The last tile of a block publishes the block's status, after that
// of all the tiles.
Scalars DecoupledLookback::fold_by_blocks() const {
  const int lanes = subgroup::size();
  const Index block = tile_ >> std::countr_zero<unsigned>(lanes);
  const Var<int> place = cast<int>(tile_) & (lanes - 1);
  const Scalars seen = detail::copy(total_);
  Scalars in_block = scan_block(block, place, seen);
  const Var<bool> publishes = (place == lanes - 1) & (subgroup::lane() == lanes - 1);
  const auto publish = [&](const std::function<Scalars()>& value, const Var<uint32_t>& state) {
    turn_.unless_tired([&] {
      if_(publishes, [&] { tile_status_.publish(group_count() + block, value(), state); });
    });
  };
  publish([&] { return in_block; },
          select(block == 0, code_of(TileState::has_prefix), code_of(TileState::has_total)));
  const Scalars before = detail::copy(shuffle_each(Shuffle::up, in_block, 1));
  detail::assign_each(before, shuffle_each(Shuffle::index, before, place));
  if_(block > 0, [&] {
    const Scalars earlier =
        turn_.is_bounded() ? rebuild_blocks(block, seen) : wait_for_blocks(block, seen);
    publish([&] { return combine(op_, earlier, in_block); }, code_of(TileState::has_prefix));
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
    while_(
        [&] { return turn_.may_poll(subgroup::any(tile_status_.read(tile_ - 1, before) == 0U)); },
        [] {});
    detail::assign_each(before, shuffle_each(Shuffle::index, before, 0));
    is_taken = subgroup::any(as<bool>(before.back()));
    if (is_by_blocks) return;
    turn_.unless_tired([&] {
      if_(is_taken && !as<bool>(total_.back()) && subgroup::lane() == 0, [&] {
        tile_status_.publish(tile_, combine(op_, before, total_), code_of(TileState::has_prefix));
      });
    });
  });
  return is_taken;
}

Maybe DecoupledLookback::exclusive_prefix() const {
  const Scalars before = detail::copy(total_);

  const bool is_by_blocks = has_floats(layout_for(total_));
  if_((is_by_blocks ? Var<bool>(true) : tile_ > 0) & (subgroup::id() == 0), [&] {
    if_(!takes_shortcut(before), [&] {
      detail::assign_each(before, is_by_blocks ? fold_by_blocks() : fold_in_any_grouping());
    });
  });
  if (!turn_.is_bounded()) return maybe(broadcast_where(before, flat_local_id() == 0), tile_ > 0);
  if_(turn_.is_tired() & (flat_local_id() == 0), [&] { turn_.give_up(); });
  Scalars shared = broadcast_where(detail::joined({before, detail::scalars_of(turn_.is_tired())}),
                                   flat_local_id() == 0);
  if_(as<bool>(shared.back()), [] { return_(); });
  shared.pop_back();
  return maybe(shared, tile_ > 0);
}

void launch_with_lookback(const ArrayCall& call, int64_t tiles, const Layout& total,
                          const std::function<void(const HostLookback&)>& launch) {
  const HostTileStatus status =
      HostTileStatus::of(call, tiles + tiles / call.target().subgroup_size, total);
  launch_turns(call, tiles, [&](const HostTileTurns& turns) { launch({status, turns}); });
}

}  // namespace knap::library
