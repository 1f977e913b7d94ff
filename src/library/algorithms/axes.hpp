#pragma once

#include "knap/detail/axes.hpp"
#include "library/graph/array_call.hpp"

namespace knap::library {

/// The axes as dimensions of `a`, in ascending order. Throws if one is out of range or repeated.
Dimensions checked_axes(const HostArray& a, detail::AxisList axes, SourceLocation here);

/// `a` with the dimension `axis` moved to the end.
HostArray with_last(const HostArray& a, int axis, SourceLocation here);

}  // namespace knap::library
