#pragma once

#include "library/graph/array_call.hpp"

namespace knap::library {

/// Sorted copies of some keys, and where each came from.
struct SortedCopy {
  HostArray keys;
  /// Positions in the key's own row.
  HostArray origins;
};

/// Sorts each `length` of the keys, which are readable and have rank 1.
SortedCopy sorted_copy(const ArrayCall& call, const HostArray& keys, int64_t length,
                       const detail::Order& order);

}  // namespace knap::library
