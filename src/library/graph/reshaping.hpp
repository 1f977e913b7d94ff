// Reordering, adding and merging the dimensions of a lazy array. These reach down to the spans
// where they can, so that a kernel needs no index arithmetic for them. None runs a kernel.
#pragma once

#include "library/graph/node.hpp"

namespace knap::library {

using Dimensions = std::vector<int>;

/// 0, 1, 2 and so on.
Dimensions dimensions_below(int rank);

inline constexpr int new_dimension = -1;

/// An array of `shape`, whose dimension `d` is dimension `sources[d]` of `a`, or repeats `a` if
/// that is `new_dimension`. A dimension of `a` that is left out is fixed at 0.
HostArray remapped(const HostArray& a, const Dimensions& sources, const Extents& shape,
                   SourceLocation here);
/// `remapped`, where the dimensions keep their extents, and a new one has an extent of 1.
HostArray rearranged(const HostArray& a, const Dimensions& sources, SourceLocation here);

/// The same elements in row-major order, with the dimensions on both sides of each seam made one.
HostArray merged(const HostArray& a, Seams seams, SourceLocation here);
/// The same elements in row-major order, in an array of rank 1.
inline HostArray flat(const HostArray& a, SourceLocation here) {
  return merged(a, all_seams(a->span.rank), here);
}
/// As `flat`, for a caller that does not care about the order. Follows the memory's order if it
/// can.
HostArray flat_in_any_order(const HostArray& a, SourceLocation here);

/// The dimensions that are longer than 1, from the slowest in memory to the fastest.
Dimensions memory_order(const HostArray& a);

/// The shape to which all the arrays broadcast. Throws if there is none.
Extents broadcast_shape(std::span<const HostArray> arrays, SourceLocation here);
/// Throws if `a` does not broadcast to `shape`.
HostArray broadcast_to(const HostArray& a, const Extents& shape, SourceLocation here);

}  // namespace knap::library
