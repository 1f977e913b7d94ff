// Operations within a subgroup, which CUDA calls a warp. The work-items of a subgroup are its
// lanes, and they can exchange values without memory. If a work-group does not fill its last
// subgroup, the missing lanes take no part.
//
// Every function needs a launch over `Groups`. Except for `size`, `id` and `lane`, every lane must
// also reach each call. Otherwise the launch throws an `Error`.
#pragma once

#include <functional>

#include "knap/control.hpp"
#include "knap/detail/accumulate.hpp"
#include "knap/detail/apply.hpp"
#include "knap/detail/subgroup.hpp"

/// Operations among the lanes of one subgroup.
namespace knap::subgroup {

/// The number of lanes, which is known during tracing. A work-item's flat local id is
/// `id() * size() + lane()`.
int size(detail::Caller here = {});

/// This subgroup's position in its work-group.
Var<int32_t> id(detail::Caller here = {});

/// This work-item's position in its subgroup.
Var<int32_t> lane(detail::Caller here = {});

/// A mask in which bit `k` is set if `condition` is true in lane `k`.
Var<uint64_t> ballot(detail::Condition condition);

/// Whether `condition` is true in at least one lane.
Var<bool> any(detail::Condition condition);

/// Whether `condition` is true in every lane.
Var<bool> all(detail::Condition condition);

/// The value in lane `source`. Every shuffle takes its lane number or distance modulo `size()`.
template <class T>
Var<T> shuffle(const Var<T>& value, const Var<int>& source, detail::Caller here = {}) {
  return detail::shuffled(detail::Shuffle::index, value, source, here);
}

/// The value `distance` lanes below, or this lane's own if there is no such lane.
template <class T>
Var<T> shuffle_up(const Var<T>& value, const Var<int>& distance, detail::Caller here = {}) {
  return detail::shuffled(detail::Shuffle::up, value, distance, here);
}

/// The value `distance` lanes above, or this lane's own if there is no such lane.
template <class T>
Var<T> shuffle_down(const Var<T>& value, const Var<int>& distance, detail::Caller here = {}) {
  return detail::shuffled(detail::Shuffle::down, value, distance, here);
}

/// The value in lane `lane() ^ mask`.
template <class T>
Var<T> shuffle_xor(const Var<T>& value, const Var<int>& mask, detail::Caller here = {}) {
  return detail::shuffled(detail::Shuffle::butterfly, value, mask, here);
}

/// Waits for every lane of the subgroup, and makes their writes to any memory visible to each
/// other.
void barrier(detail::Caller here = {});

/// A mask of the lanes whose `value` has the same low `bits` bits as this lane's. `bits` is clamped
/// to the range 0 to 32.
Var<uint64_t> match(const Var<uint32_t>& value, int bits = 32, detail::Caller here = {});

/// Combines all lanes' values in lane order, and returns the result to every lane. `op` must be
/// associative. A small integer is promoted to `int`, and a 16-bit float to `float`.
template <class T, class Op = std::plus<>>
Var<detail::SumOf<T>> reduce(const Var<T>& value, Op op = {}, detail::Caller here = {}) {
  using namespace detail;
  using Sum = SumOf<T>;
  return adopt<Sum>(reduce_lanes(scalars_of(Var<Sum>(value, here)), applier<Sum, Sum, Sum>(op)));
}

/// Like `reduce`, but combines only the values of the lower lanes and of this lane.
template <class T, class Op = std::plus<>>
Var<detail::SumOf<T>> inclusive_scan(const Var<T>& value, Op op = {}, detail::Caller here = {}) {
  using namespace detail;
  using Sum = SumOf<T>;
  return adopt<Sum>(scan_lanes(scalars_of(Var<Sum>(value, here)), applier<Sum, Sum, Sum>(op)));
}

}  // namespace knap::subgroup
