// Without pointers, a shared or local array can be read as one type only. Each that is accessed as
// several becomes an array of words, which its accesses take apart and put together. It
// follows the legaliser, which leaves only atomics that do not mind a word's type.
#pragma once

#include "passes/builder.hpp"

namespace knap::passes {

Function make_arrays_of_words(const Function& function);

}  // namespace knap::passes
