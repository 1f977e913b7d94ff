// Where an item is in its launch, and how it waits for its group.
#pragma once

#include "knap/aggregates.hpp"

namespace knap {

/// This item's position in dimension `d` of the whole launch, and the launch's extent there.
Index item_id(int d = 0, detail::Here here = detail::Here::current());
Index item_count(int d = 0, detail::Here here = detail::Here::current());

/// This group's position among the groups, and their number. These and the rest need `Groups`.
Index group_id(int d = 0, detail::Here here = detail::Here::current());
Index group_count(int d = 0, detail::Here here = detail::Here::current());

/// This item's position in its group, and the group's extent.
Var<int32_t> local_id(int d = 0, detail::Here here = detail::Here::current());
int group_size(int d = 0, detail::Here here = detail::Here::current());

/// Waits for the whole group, and makes what its items wrote to any memory visible to each other.
void barrier(detail::Here here = detail::Here::current());

/// `value`, with the promise that it is the same in all items of the group.
template <class T>
Var<T> assume_uniform(const Var<T>& value, detail::Here here = detail::Here::current()) {
  detail::at(here);
  detail::Places places = detail::places_of(value);
  for (detail::Place& place : places) place = detail::assume_uniform(place);
  return Var<T>(detail::Adopt(places));
}

}  // namespace knap
