// The tiled kernel of a matrix product.
#pragma once

#include "library/graph/array_call.hpp"

namespace knap::library {

/// All the arrays have one rank, and the factors' leading dimensions broadcast to those of the
/// result.
struct MatrixProduct {
  HostArray a, b, epilogue, out;
  bool allows_tf32;
};

/// `out` must be memory that holds plain numbers.
void multiply_by_tiles(const ArrayCall& call, MatrixProduct product);

}  // namespace knap::library
