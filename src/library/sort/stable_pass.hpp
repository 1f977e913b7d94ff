// One stable pass of a radix sort over many groups, as in Onesweep (Adinets and Merrill, 2022).
// Each group counts its tile's digits, publishes the counts and reorders the tile. Only then does
// it look back to learn where each digit's keys go. By that time, earlier tiles have usually
// finished.
#pragma once

#include "library/group/lookback.hpp"
#include "library/sort/radix_tile.hpp"
#include "library/sort/sort.hpp"

namespace knap::library {

/// A pass works on one or more segments of an array, each of which has the same number of tiles.
/// The last tiles of a segment may be empty, and their groups must return before the pass.
struct SegmentTile {
  /// The tile's number in the whole launch, and within its segment.
  Index number;
  Index in_segment;
  Index tiles_per_segment;
  Index first;
  Var<int> size;
};

/// `Word` holds a position and two flag bits.
template <class Word>
struct StablePass {
  /// `tile_status` has a word for each digit of each tile.
  void run(const Array& from, const Array& to, const Array& tile_status,
           const SegmentTile& tile) const {
    RadixTile elements(from.layout(), key, policy, false);
    elements.resize(tile.size);
    elements.load(from, tile.first);
    const Var<int> count = elements.count_digits(digits_of);
    const Var<bool> has_digit = local_id() < policy.digits;
    // Without a look-back, the counts of one digit of one segment lie together, to be scanned.
    const Index of_first_tile =
        (tile.number - tile.in_segment) * policy.digits + local_id() * tile.tiles_per_segment;
    if (phase == ScanPhase::reduce) {
      if_(has_digit,
          [&] { tile_status.at<Word>(of_first_tile + tile.in_segment) = cast<Word>(count); });
      return;
    }
    const CounterLookback<Word> lookback(tile_status, tile.number, policy.digits, number);
    Var<Word> before;
    if (phase == ScanPhase::single_pass) {
      if_(tile.in_segment == 0, [&] { before = start_of_digit(); });
      if_(has_digit, [&] { lookback.publish(before + cast<Word>(count), tile.in_segment == 0); });
    } else {
      before = start_of_digit();
    }
    const Shared<Word> shifts(policy.digits, "shifts");
    const Shared<int> is_cancelled(1, "is_cancelled");
    if (fits) if_(local_id() == 0, [&] { is_cancelled[0] = 0; });
    const Var<int> start = elements.reorder(count);

    if_(has_digit, [&] {
      if (phase == ScanPhase::downsweep) {
        before += tile_status.at<Word>(of_first_tile + tile.in_segment) -
                  tile_status.at<Word>(of_first_tile);
      } else {
        if_(tile.in_segment > 0,
            [&] { before = lookback.exclusive_prefix(cast<Word>(count), policy.lookback_width); });
      }
      shifts[local_id()] = before - cast<Word>(start);
      if (!fits) return;
      const Var<int> without_padding = clamp(tile.size - start, 0, count);
      if_(!fits(before + cast<Word>(without_padding)), [&] { atomic_store(is_cancelled[0], 1); });
    });
    barrier();
    if (fits) if_(is_cancelled[0] != 0, [] { return_(); });
    elements.write<Word>(to, shifts, digits_of);
  }

  RadixKey key;
  RadixPolicy policy;
  ScanPhase phase;
  /// How many passes have used `tile_status` since it was cleared.
  Var<int> number;
  DigitsOf digits_of;
  /// Where the segment's first key with this item's digit goes. Every item calls it.
  std::function<Var<Word>()> start_of_digit;
  /// Optional: whether the keys of this item's digit may reach as far as `end`. If not, the tile is
  /// not written.
  std::function<Var<bool>(const Var<Word>& end)> fits = {};
};

/// The host's side. `launch_phase` must launch a kernel that runs a `StablePass`.
inline void run_stable_pass(const ArrayCall& call, const HostArray& tile_status,
                            const std::function<void(ScanPhase)>& launch_phase) {
  run_scan_phases(call.target(), false, launch_phase, [&] { exclusive_sum(call, tile_status); });
}

}  // namespace knap::library
