// Decoupled look-back (Merrill and Garland, 2016): how each tile of a single-pass scan, filter or
// radix sort learns the total of the tiles before it. A tile publishes its own total, and then
// reads the status of earlier tiles, adding up their totals until it meets an inclusive prefix.
//
// That needs forward progress between groups. Without it, the same kernel runs as a
// reduce-then-scan: once to write the tiles' totals, and again after those have been scanned.
#pragma once

#include "library/group/tile_status.hpp"
#include "library/policies/policies.hpp"

namespace knap::library {

enum class ScanPhase : uint8_t { single_pass, reduce, downsweep };

/// The host's side. Calls `run` once for a single pass. If the target cannot look back, calls `run`
/// to reduce, then `scan_totals`, then `run` for the downsweep. One tile needs only the downsweep.
void run_scan_phases(const Target& target, bool has_one_tile,
                     const std::function<void(ScanPhase)>& run,
                     const std::function<void()>& scan_totals);

/// As `run_scan_phases`, for a kernel that uses `DecoupledLookback`. Allocates the `tile_status`
/// that `run` receives, which without a look-back is a plain array of the totals. `op` combines two
/// tiles' totals.
void launch_with_lookback(const ArrayCall& call, int64_t tiles, const Layout& total,
                          const std::shared_ptr<const tracing::Lambda>& op,
                          const std::function<void(ScanPhase, const HostTileStatus&)>& run);

/// The number of this group's tile. Every item must call this. A tile may wait only for tiles that
/// have started, so unless groups start in order, each takes a ticket from `counters[counter]`,
/// which must start at zero.
Index claim_tile(ScanPhase phase, const Array& counters, const Index& counter);

/// The same, with the counter that `launch_with_lookback` puts after the tiles' status words.
Index claim_tile(ScanPhase phase, const TileStatus& tile_status, const Layout& total);

/// The kernel's side, where each tile has one total of any type. Each lane of one subgroup polls
/// one earlier tile.
class DecoupledLookback {
 public:
  /// Publishes the tile's total, which every item must hold. If `restarts`, the operator is one
  /// from `restarting`.
  DecoupledLookback(ScanPhase phase, const TileStatus& tile_status, const Index& tile,
                    Scalars total, Apply op, bool restarts = false);

  /// Every item must call this. Returns the exclusive prefix, which tile 0 lacks.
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

  ScanPhase phase_;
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

  CounterLookback(const Array& tile_status, const Index& tile, int counters, const Var<int>& pass)
      : tile_status_(tile_status),
        own_(tile * counters + local_id()),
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
    while_([&] { return last < has_prefix; },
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
    publish(before + count, true);
    return before;
  }

 private:
  static constexpr Word has_total = limit * static_cast<Word>(TileState::has_total);
  static constexpr Word has_prefix = limit * static_cast<Word>(TileState::has_prefix);

  const Array& tile_status_;
  const Index own_;
  int counters_;
  const Var<Word> flip_;
};

}  // namespace knap::library
