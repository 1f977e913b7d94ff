// Where an item is in its launch, and how it waits for its group.
#pragma once

#include "knap/aggregates.hpp"

namespace knap {

/// This item's position in dimension `d` of the whole launch, and the launch's extent there.
Index item_id(int d = 0, detail::SourceLocation here = detail::SourceLocation::current());
Index item_count(int d = 0, detail::SourceLocation here = detail::SourceLocation::current());

/// This group's position among the groups, and their number. These and the rest need `Groups`.
Index group_id(int d = 0, detail::SourceLocation here = detail::SourceLocation::current());
Index group_count(int d = 0, detail::SourceLocation here = detail::SourceLocation::current());

/// This item's position in its group, and the group's extent.
Var<int32_t> local_id(int d = 0, detail::SourceLocation here = detail::SourceLocation::current());
int group_size(int d = 0, detail::SourceLocation here = detail::SourceLocation::current());

/// Waits for the whole group, and makes what its items wrote to any memory visible to each other.
void barrier(detail::SourceLocation here = detail::SourceLocation::current());

/// `value`, with the promise that it is the same in all items of the group.
template <class T>
Var<T> assume_uniform(const Var<T>& value,
                      detail::SourceLocation here = detail::SourceLocation::current()) {
  detail::at(here);
  detail::Scalars scalars = detail::scalars_of(value);
  for (detail::ScalarRef& ref : scalars) ref = detail::assume_uniform(ref);
  return Var<T>(detail::Adopt(scalars));
}

}  // namespace knap
