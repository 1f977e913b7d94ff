// Arrays whose last two dimensions are matrices, as the inputs of tiled kernels.
#pragma once

#include "library/graph/kernel_plan.hpp"
#include "library/tiles/state.hpp"

namespace knap::library {

HostArray with_matrices_transposed(const HostArray& a, SourceLocation here);
inline bool is_column_major(const HostArray& a) { return a->fastest_dimension == a->span.rank - 2; }
/// Whether the array is memory whose boxes can be copied in whole chunks.
bool is_regular_memory(const HostArray& a);
/// A copy that is. Its last extent may be padded with zeros.
HostArray regular_copy(const ArrayCall& call, const HostArray& a);

/// A box of a matrix whose leading indices have been fixed. `extents` matter only if it is not
/// memory.
BoxState box_of(const Array& matrix, const Cell& corner, TileShape shape, const Cell& extents);
inline BoxRef shared_box(BoxState box) { return std::make_shared<BoxState>(std::move(box)); }

}  // namespace knap::library
