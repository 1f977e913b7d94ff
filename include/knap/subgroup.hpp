// The lanes of a subgroup exchange values without memory. All its lanes must reach each call.
#pragma once

#include <functional>

#include "knap/control.hpp"
#include "knap/detail/accumulate.hpp"
#include "knap/detail/apply.hpp"

namespace knap {
namespace detail {

template <class T>
Var<T> shuffled(Shuffle mode, const Var<T>& value, const Var<int>& amount, SourceLocation here) {
  at(here);
  Scalars scalars = scalars_of(value);
  for (ScalarRef& ref : scalars) ref = shuffle(mode, ref, amount.knap_ref());
  return Var<T>(Adopt(scalars));
}

Scalars reduce_lanes(const Scalars& value, const Apply& op);
Scalars scan_lanes(const Scalars& value, const Apply& op);

}  // namespace detail

namespace subgroup {

/// The number of lanes. A group's flat local id is `id() * size() + lane()`.
int size(detail::SourceLocation here = detail::SourceLocation::current());
Var<int32_t> id(detail::SourceLocation here = detail::SourceLocation::current());
Var<int32_t> lane(detail::SourceLocation here = detail::SourceLocation::current());

/// Bit `k` is set if the condition holds in lane `k`.
Var<uint64_t> ballot(detail::Condition condition);
/// Whether it holds in some lane, and whether in every lane.
Var<bool> any(detail::Condition condition);
Var<bool> all(detail::Condition condition);

/// The value in lane `source`. Lane numbers and distances are taken modulo `size()`.
template <class T>
Var<T> shuffle(const Var<T>& value, const Var<int>& source,
               detail::SourceLocation here = detail::SourceLocation::current()) {
  return detail::shuffled(detail::Shuffle::index, value, source, here);
}

/// The value `distance` lanes below, or this lane's own if there is no such lane.
template <class T>
Var<T> shuffle_up(const Var<T>& value, const Var<int>& distance,
                  detail::SourceLocation here = detail::SourceLocation::current()) {
  return detail::shuffled(detail::Shuffle::up, value, distance, here);
}

/// The value `distance` lanes above, or this lane's own if there is no such lane.
template <class T>
Var<T> shuffle_down(const Var<T>& value, const Var<int>& distance,
                    detail::SourceLocation here = detail::SourceLocation::current()) {
  return detail::shuffled(detail::Shuffle::down, value, distance, here);
}

/// The value in lane `lane() ^ mask`.
template <class T>
Var<T> shuffle_xor(const Var<T>& value, const Var<int>& mask,
                   detail::SourceLocation here = detail::SourceLocation::current()) {
  return detail::shuffled(detail::Shuffle::butterfly, value, mask, here);
}

/// Waits for the subgroup, and makes what its lanes wrote to any memory visible to each other.
void barrier(detail::SourceLocation here = detail::SourceLocation::current());

/// The lanes whose `value` has the same low `bits` bits as this lane's, as a ballot.
Var<uint64_t> match(const Var<uint32_t>& value, int bits = 32,
                    detail::SourceLocation here = detail::SourceLocation::current());

/// All lanes' values combined in lane order, in every lane. `op` must be associative. Small
/// integers are promoted, and 16-bit floats add as `float`.
template <class T, class Op = std::plus<>>
auto reduce(const Var<T>& value, Op op = {},
            detail::SourceLocation here = detail::SourceLocation::current()) {
  using namespace detail;
  using Sum = SumOf<T>;
  return adopt<Sum>(reduce_lanes(scalars_of(Var<Sum>(value, here)), applier<Sum, Sum, Sum>(op)));
}

/// The values of this lane and all below it, combined in lane order.
template <class T, class Op = std::plus<>>
auto inclusive_scan(const Var<T>& value, Op op = {},
                    detail::SourceLocation here = detail::SourceLocation::current()) {
  using namespace detail;
  using Sum = SumOf<T>;
  return adopt<Sum>(scan_lanes(scalars_of(Var<Sum>(value, here)), applier<Sum, Sum, Sum>(op)));
}

}  // namespace subgroup
}  // namespace knap
