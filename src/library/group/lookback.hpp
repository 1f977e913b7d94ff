// Decoupled look-back (Merrill and Garland, 2016): how each tile of a single-pass scan, filter or
// radix sort learns the total of the tiles before it. A tile publishes its own total, and then
// reads the status of earlier tiles, adding up their totals until it meets an inclusive prefix.
//
// That needs forward progress between groups. Without it, the same kernel runs as a
// reduce-then-scan: once to write the tiles' totals, and again after those have been scanned.
#pragma once

#include "library/graph/kernel_plan.hpp"
#include "library/policies/policies.hpp"

namespace knap::library {

enum class ScanPhase : uint8_t { single_pass, reduce, downsweep };

/// What a tile has published. The state is kept in the top bits of each status word, so the word
/// needs no memory ordering: state and value arrive together.
enum class TileState : uint8_t { empty, has_total, has_prefix };

/// The host's side. Calls `run` once for a single pass. If the target cannot look back, calls `run`
/// to reduce, then `scan_totals`, then `run` for the downsweep. One tile needs only the downsweep.
void run_scan_phases(const Target& target, bool has_one_tile,
                     const std::function<void(ScanPhase)>& run,
                     const std::function<void()>& scan_totals);

/// As `run_scan_phases`, for a kernel that uses `DecoupledLookback`. Allocates the `tile_status`
/// that `run` receives. `op` combines two tiles' totals.
void launch_with_lookback(const ArrayCall& call, int64_t tiles, const Layout& total,
                          const std::shared_ptr<const trace::Lambda>& op,
                          const std::function<void(ScanPhase, const HostArray&)>& run);

/// The number of this group's tile. Every item must call this. A tile may wait only for tiles that
/// have started, so unless groups start in order, each takes a ticket from `counters[counter]`,
/// which must start at zero.
Index claim_tile(ScanPhase phase, const Array& counters, const Index& counter);

/// The same, with the counter that `launch_with_lookback` puts after the tiles' status words.
Index claim_tile(ScanPhase phase, const Array& tile_status, const Layout& total);

/// The kernel's side, where each tile has one total of any type. Each lane of one subgroup polls
/// one earlier tile.
class DecoupledLookback {
 public:
  /// Publishes the tile's total, which every item must hold.
  DecoupledLookback(ScanPhase phase, const Array& tile_status, const Index& tile, Scalars total,
                    Apply op);

  /// Every item must call this. Returns the exclusive prefix, which tile 0 lacks.
  Maybe exclusive_prefix() const;

 private:
  struct Window {
    Scalars value;
    /// The last lane whose tile has a prefix, or -1.
    Var<int> last_prefix;
  };

  void publish(const Scalars& value, const Var<uint32_t>& state) const;
  Window poll(const Index& first_tile) const;
  Scalars fold_in_any_grouping() const;
  Scalars fold_left_to_right() const;

  ScanPhase phase_;
  const Array& tile_status_;
  Index tile_;
  Scalars total_;
  Apply op_;
};

/// The kernel's side, where each tile has a row of counters and each item handles one counter. A
/// counter and its state share one `Word`.
template <class Word>
class CounterLookback {
 public:
  /// The exclusive upper bound of a count. The top two bits hold the state.
  static constexpr Word limit = Word{1} << (8 * sizeof(Word) - 2);

  CounterLookback(const Array& tile_status, const Index& tile, int counters)
      : tile_status_(tile_status), tile_(tile), counters_(counters) {}

  /// For tile 0, `count` is already the inclusive prefix.
  void publish(const Index& word, const Var<Word>& count) const {
    atomic_store(tile_status_.at<Word>(word), count | select(tile_ == 0, has_prefix, has_total));
  }

  /// For every tile but the first. Each iteration of the look-back reads `width` tiles.
  Var<Word> exclusive_prefix(const Var<Word>& count, int width) const {
    const Index own = tile_ * counters_ + local_id();
    Var<Word> before;
    Var<Word> last;
    Index next = own - counters_;
    while_([&] { return last < has_prefix; },
           [&] {
             std::vector<Var<Word>> seen{atomic_load(tile_status_.at<Word>(next))};
             for (int k = 1; k < width; ++k)
               seen.push_back(
                   atomic_load(tile_status_.at<Word>(max(next - k * counters_, local_id()))));
             last = has_total;
             for (const Var<Word>& word : seen) {
               const Var<bool> goes_on = last != 0 && last < has_prefix;
               last = select(goes_on, word, last);
               before += select(goes_on, word & (limit - 1), Word{0});
               next -= select(goes_on && word != 0, counters_, 0);
             }
           });
    atomic_store(tile_status_.at<Word>(own), (before + count) | has_prefix);
    return before;
  }

 private:
  static constexpr Word has_total = limit * static_cast<Word>(TileState::has_total);
  static constexpr Word has_prefix = limit * static_cast<Word>(TileState::has_prefix);

  const Array& tile_status_;
  const Index& tile_;
  int counters_;
};

}  // namespace knap::library
