// Scans and broadcasts over one value from each item of a subgroup or group. No operator needs to
// be commutative.
#pragma once

#include "library/values.hpp"

namespace knap::library {

struct Prefix {
  /// The exclusive prefix: the total of the values before this item's, or this subgroup's.
  Maybe before;
  Scalars total;
};

/// `value` must be uniform within each subgroup.
Prefix across_subgroups(const Scalars& value, const Apply& op);
Prefix across_items(const Scalars& value, const Apply& op);

/// Broadcasts to the whole group the value of the one item for which `has_it` is true.
Scalars broadcast_where(const Scalars& value, const Var<bool>& has_it);

}  // namespace knap::library
