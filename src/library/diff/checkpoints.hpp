// Visiting the rounds of a loop backwards, for any number of rounds, in bounded memory.
#pragma once

#include "library/diff/program.hpp"

namespace knap::library::diff {

/// How many scalars of a local or a shared array each item saves.
int64_t saved_scalars(const Recorder& r, Value array);
/// A local array with room for `copies` of those.
Value new_copies(Recorder& r, Value array, int copies);
/// These record a copy to or from number `level` of them. All items of a group copy a shared array
/// together.
void save_array(Recorder& r, Value array, Value copies, Value level);
void restore_array(Recorder& r, Value array, Value copies, Value level);
/// Records a loop that zeroes an array.
void clear_array(Recorder& r, Value array);

/// `state` is the slots and arrays that the loop carries, which hold their first values.
/// `advance(i)` must record round `i`, and `reverse(i)` its reversal. Each finds the state as that
/// round did.
void visit_backwards(Recorder& r, const Values& state, Value rounds,
                     std::optional<int64_t> most_rounds, const std::function<void(Value)>& advance,
                     const std::function<void(Value)>& reverse);

}  // namespace knap::library::diff
