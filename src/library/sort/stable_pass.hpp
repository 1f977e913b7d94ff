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
  /// The tile's number within its segment.
  Index in_segment;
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
    const CounterLookback<Word> lookback(tile_status, turn, policy.digits, number);
    Var<Word> before;
    if_(tile.in_segment == 0, [&] { before = start_of_digit(); });
    if_(has_digit, [&] { lookback.publish(before + cast<Word>(count), tile.in_segment == 0); });
    const Shared<Word> shifts(policy.digits, "shifts");
    const Shared<int> is_cancelled(1, "is_cancelled");
    const bool may_cancel = fits || turn.is_bounded();
    const auto cancel = [&] { atomic_store(is_cancelled[0], 1); };
    if (may_cancel) if_(local_id() == 0, [&] { is_cancelled[0] = 0; });
    const Var<int> start = elements.reorder(count);

    if_(has_digit, [&] {
      if_(tile.in_segment > 0,
          [&] { before = lookback.exclusive_prefix(cast<Word>(count), policy.lookback_width); });
      if (turn.is_bounded())
        if_(turn.is_tired(), [&] {
          turn.give_up();
          cancel();
        });
      shifts[local_id()] = before - cast<Word>(start);
      if (!fits) return;
      const Var<int> without_padding = clamp(tile.size - start, 0, count);
      turn.unless_tired([&] { if_(!fits(before + cast<Word>(without_padding)), cancel); });
    });
    barrier();
    if (may_cancel) if_(is_cancelled[0] != 0, [] { return_(); });
    elements.write<Word>(to, shifts, digits_of);
  }

  RadixKey key;
  RadixPolicy policy;
  const TileTurn& turn;
  /// How many passes have used `tile_status` since it was cleared.
  Var<int> number;
  DigitsOf digits_of;
  /// Where the segment's first key with this item's digit goes. Every item calls it.
  std::function<Var<Word>()> start_of_digit;
  /// Optional: whether the keys of this item's digit may reach as far as `end`. If not, the tile is
  /// not written.
  std::function<Var<bool>(const Var<Word>& end)> fits = {};
};

}  // namespace knap::library
