// What a subgroup or a group works out from one value in each item. No operator needs to commute.
#pragma once

#include "library/values.hpp"

namespace knap::library {

struct Prefix {
  /// What comes before this item's, or this subgroup's, own value.
  Maybe before;
  Scalars total;
};

/// From a value on which the lanes of each subgroup agree.
Prefix across_subgroups(const Scalars& value, const Apply& op);
Prefix across_items(const Scalars& value, const Apply& op);

/// The value that the one item for which `has_it` holds has, in all items of the group.
Scalars broadcast_where(const Scalars& value, const Var<bool>& has_it);

}  // namespace knap::library
