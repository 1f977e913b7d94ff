#pragma once

#include "knap/detail/axes.hpp"
#include "library/graph/results.hpp"

namespace knap::library {

/// The axes as dimensions of `a`, in ascending order. Throws if one is out of range or repeated.
Dimensions checked_axes(const HostArray& a, detail::AxisList axes, SourceLocation here);

/// `a` with the dimension `axis` moved to the end.
HostArray with_last(const HostArray& a, int axis, SourceLocation here);

/// Makes `by_rows`, a call that works along the last dimension and keeps the rank, work along
/// `axis`.
Results along_axis(const HostArray& a, int64_t axis, const Destination& to, ResultParts parts,
                   const std::function<Results(const HostArray&, const Destination&)>& by_rows);

}  // namespace knap::library
