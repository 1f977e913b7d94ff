// Decoupled look-back (Merrill and Garland, 2016): how each tile of a single-pass scan, filter or
// radix sort learns the total of the tiles before it. A tile publishes its own total, and then
// reads the status of earlier tiles, adding up their totals until it meets an inclusive prefix.
// tile_turns.hpp says how that works without forward progress between groups.
#pragma once

#include "library/group/tile_status.hpp"
#include "library/group/tile_turns.hpp"
#include "library/policies/policies.hpp"

namespace knap::library {

/// What a kernel needs for a `DecoupledLookback`.
struct Lookback {
  TileStatus status;
  std::optional<Array> turns;
};

struct HostLookback {
  std::function<Lookback()> add_to(KernelPlan& plan) const {
    return [make_status = plan.add(status), make_turns = plan.add(turns)] {
      return Lookback{make_status(), make_turns()};
    };
  }

  HostTileStatus status;
  HostTileTurns turns;
};

/// Calls `launch`, as `launch_turns` does, for a kernel in which each tile has one `total`.
void launch_with_lookback(const ArrayCall& call, int64_t tiles, const Layout& total,
                          const std::function<void(const HostLookback&)>& launch);

/// The kernel's side, where each tile has one total of any type. Each lane of one subgroup polls
/// one earlier tile.
class DecoupledLookback {
 public:
  /// Publishes the tile's total, which every item must hold. If `restarts`, the operator is one
  /// from `restarting`.
  DecoupledLookback(const Lookback& memory, const TileTurn& turn, Scalars total, Apply op,
                    bool restarts = false);

  /// Every item must call this. Returns the exclusive prefix, which tile 0 lacks. Returns from the
  /// kernel if the tile gives up.
  Maybe exclusive_prefix() const;

 private:
  struct Window {
    Scalars value;
    /// The last lane whose tile has a prefix, or -1.
    Var<int> last_prefix;
  };

  Window poll(const Index& first_tile) const;
  /// Whether a segment starts in the tile before, whose total is then assigned to `before`.
  Var<bool> takes_shortcut(const Scalars& before) const;
  /// One subgroup calls either of these, which returns the exclusive prefix and publishes what
  /// later tiles need.
  Scalars fold_in_any_grouping() const;

  Scalars fold_by_blocks() const;
  /// Scans `seen`, whose first `count` lanes are replaced by the totals of the tiles of `block`.
  Scalars scan_block(const Index& block, const Var<int>& count, const Scalars& seen) const;
  /// The total of the blocks before `block`, in the two ways of `TileTurn`.
  Scalars wait_for_blocks(const Index& block, const Scalars& seen) const;
  Scalars rebuild_blocks(const Index& block, const Scalars& seen) const;

  const TileTurn& turn_;
  const TileStatus& tile_status_;
  Index tile_;
  Scalars total_;
  Apply op_;
  bool restarts_;
};

/// The kernel's side, where each tile has a row of counters and each item handles one counter. A
/// counter and its state share one `Word`.
///
/// Odd passes flip the top bit of every word. A finished pass leaves only prefixes, which the next
/// pass therefore reads as empty, so the words need clearing only once.
template <class Word>
class CounterLookback {
 public:
  /// The exclusive upper bound of a count. The top two bits hold the state.
  static constexpr Word limit = Word{1} << (8 * sizeof(Word) - 2);

  CounterLookback(const Array& tile_status, const TileTurn& turn, int counters,
                  const Var<int>& pass)
      : tile_status_(tile_status),
        turn_(turn),
        own_(turn.tile() * counters + local_id()),
        counters_(counters),
        flip_(cast<Word>(pass & 1) * has_prefix) {}

  void publish(const Var<Word>& count, const Var<bool>& is_prefix) const {
    atomic_store(tile_status_.at<Word>(own_),
                 (count | select(is_prefix, has_prefix, has_total)) ^ flip_);
  }

  /// Returns the sum of the earlier tiles' counts, reading `width` tiles at a time. Call it after
  /// the tile has published its total.
  Var<Word> exclusive_prefix(const Var<Word>& count, int width) const {
    Var<Word> before;
    Var<Word> last;
    Index next = own_ - counters_;
    while_([&] { return turn_.may_poll(last < has_prefix); },
           [&] {
             std::vector<Var<Word>> seen;
             for (int k = 0; k < width; ++k) {
               const Index word = k == 0 ? next : max(next - k * counters_, local_id());
               seen.push_back(atomic_load(tile_status_.at<Word>(word)) ^ flip_);
             }
             last = has_total;
             for (const Var<Word>& word : seen) {
               const Var<bool> goes_on = last >= has_total && last < has_prefix;
               const Var<bool> is_used = goes_on && word >= has_total;
               last = select(goes_on, word, last);
               before += select(is_used, word & (limit - 1), Word{0});
               next -= select(is_used, counters_, 0);
             }
           });
    turn_.unless_tired([&] { publish(before + count, true); });
    return before;
  }

 private:
  static constexpr Word has_total = limit * static_cast<Word>(TileState::has_total);
  static constexpr Word has_prefix = limit * static_cast<Word>(TileState::has_prefix);

  const Array& tile_status_;
  const TileTurn& turn_;
  const Index own_;
  int counters_;
  const Var<Word> flip_;
};

}  // namespace knap::library
