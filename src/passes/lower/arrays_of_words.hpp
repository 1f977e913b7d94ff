// On a target without pointers, a shared or local array can be accessed as one type only. This pass
// turns each array that is accessed as several types into an array of words, which its accesses
// pack and unpack. It runs after the legaliser, which leaves only atomics that work on a word of
// any type.
#pragma once

#include "passes/builder.hpp"

namespace knap::passes {

Function make_arrays_of_words(const Function& function);

}  // namespace knap::passes
