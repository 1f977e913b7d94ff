// A work-item's position in its launch, and the work-group barrier. The last dimension varies
// fastest.
//
// Each function throws an `Error` outside a kernel, or if the launch has no dimension `d`. All but
// `item_id` and `item_count` also throw if the kernel is launched over `Items` and not `Groups`.
#pragma once

#include "knap/aggregates.hpp"

namespace knap {

/// This work-item's position in the whole launch, along dimension `d`.
Index item_id(int d = 0, detail::Caller here = {});

/// The number of work-items in the whole launch, along dimension `d`.
Index item_count(int d = 0, detail::Caller here = {});

/// This work-group's position in the launch, along dimension `d`.
Index group_id(int d = 0, detail::Caller here = {});

/// The number of work-groups along dimension `d`.
Index group_count(int d = 0, detail::Caller here = {});

/// This work-item's position in its work-group, along dimension `d`.
Var<int32_t> local_id(int d = 0, detail::Caller here = {});

/// The number of work-items in a work-group along dimension `d`, which is known during tracing.
int group_size(int d = 0, detail::Caller here = {});

/// Waits for every work-item of the work-group, and makes their writes to any memory visible to
/// each other. The launch throws if some work-items of a work-group might not reach the barrier.
void barrier(detail::Caller here = {});

/// Returns `value`, and promises that it is the same in every work-item of the work-group. A
/// barrier may then depend on the result. The check device verifies the promise.
template <class T>
Var<T> assume_uniform(const Var<T>& value, detail::Caller here = {}) {
  detail::at(here);
  detail::Scalars scalars = detail::scalars_of(value);
  for (detail::ScalarRef& ref : scalars) ref = detail::assume_uniform(ref);
  return Var<T>(detail::Adopt(scalars));
}

}  // namespace knap
