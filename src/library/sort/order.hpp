// The order in which numbers are sorted.
#pragma once

#include "library/values.hpp"

namespace knap::library {

/// An unsigned key, of 32 or 64 bits, that orders a number of `type` as `sort` does.
ScalarRef sort_key(ScalarRef number_or_bits, Scalar type, bool descending);

}  // namespace knap::library
