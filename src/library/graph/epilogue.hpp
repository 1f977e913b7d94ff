// Moves elementwise steps into the kernel of a node that `has_epilogue`, such as a matrix product.
#pragma once

#include "library/graph/kernel_plan.hpp"

namespace knap::library {

/// An epilogue that does nothing.
HostArray accumulator_array(const Layout& layout, const Extents& shape, SourceLocation here);
bool is_accumulator(const HostArray& epilogue);

/// The same elements. If `a` is elementwise steps on a node with an epilogue, the result is that
/// node with the steps in its epilogue.
HostArray with_fused_epilogue(const HostArray& a, SourceLocation here);

/// The epilogue as an ordinary array, which reads `sums` for its accumulator.
HostArray epilogue_of(const HostArray& epilogue, const HostArray& sums, SourceLocation here);
/// Traces the epilogue at some positions, given the accumulator's elements there. Both lists have
/// the scalars of one element after another.
Scalars read_epilogue(const Array& epilogue, const std::vector<Position>& positions,
                      const Scalars& sums);

}  // namespace knap::library
