// The type-erased calls behind knap/axes.hpp.
#pragma once

#include "knap/detail/optionals.hpp"

namespace knap::detail {

using AxisList = std::span<const int64_t>;

HostArray repeated_to(const HostArray& a, const Extents& shape, SourceLocation here);
HostArray gathered_rows(const HostArray& matrix, const HostArray& indices, SourceLocation here);
Results reduce_along(const HostArray& a, AxisList axes, Start start, const Callable& op,
                     const Destination& to);
Results find_extremes_along(const HostArray& a, AxisList axes, ScalarOp extreme,
                            const Destination& to);
/// The scan is inclusive if `start` is null.
Results scan_along(const HostArray& a, int64_t axis, const void* start, const Callable& op,
                   const Destination& to);
/// `values` may be null.
void sort_along(const HostArray& keys, const HostArray& values, int64_t axis, const Order& order,
                CallOptions options);

/// A result of no dimensions is an array of one element.
template <class A, size_t Axes>
inline constexpr int rank_without = std::max(rank_of<A> - static_cast<int>(Axes), 1);

}  // namespace knap::detail
