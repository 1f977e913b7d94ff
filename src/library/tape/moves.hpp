// The array calls that only move elements, when a tape follows them. Each finds positions while it
// is detached, and then moves the elements with a plain kernel.
#pragma once

#include "library/graph/results.hpp"
#include "library/tape/following.hpp"

namespace knap::library::tape {

/// Puts the kept elements of `in` at the start of `out`, as far as they fit. `count` gets their
/// number, unless the others are to follow them, in which case it has that number already.
void compact(const ArrayCall& call, const HostArray& in, const HostArray& out,
             const HostArray& count, bool others_follow);

/// `sort` must sort a copy of the keys, and their positions with them. `values` may be null.
void sort(const ArrayCall& call, const HostArray& keys, const HostArray& values,
          const std::function<void(const HostArray& keys, const HostArray& origins)>& sort);

/// Gathers as many elements as `count` says, as far as they fit.
void gather_prefix(const ArrayCall& call, const HostArray& from, const HostArray& origins,
                   const HostArray& count, const HostArray& out);

}  // namespace knap::library::tape
