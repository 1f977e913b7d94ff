// Visiting the rounds of a loop backwards, for any number of rounds, in bounded memory.
#pragma once

#include "library/diff/program.hpp"

namespace knap::library::diff {

/// Records a loop that copies `count` scalars.
void copy_scalars(Recorder& r, Value from, Value first_from, Value to, Value first_to,
                  int64_t count);
/// Records a loop that zeroes an array.
void clear_array(Recorder& r, Value array);
int64_t scalars_in(const Op& array);

/// `state` is the slots and arrays that the loop carries, which hold their first values.
/// `advance(i)` must record round `i`, and `reverse(i)` its reversal. Each finds the state as that
/// round did.
void visit_backwards(Recorder& r, const Values& state, Value rounds,
                     std::optional<int64_t> most_rounds, const std::function<void(Value)>& advance,
                     const std::function<void(Value)>& reverse);

}  // namespace knap::library::diff
