// Runs of equal neighbours, for `unique` and `reduce_by_key`.
#pragma once

#include "library/graph/array_call.hpp"

namespace knap::library {

enum class Side : uint8_t { before, after };

/// For each key, whether it differs from its neighbour on one side, or has none there. `equal`
/// takes that neighbour and then the key. If it is empty, keys are equal when all their scalars
/// are.
HostArray run_edges(const ArrayCall& call, const HostArray& keys, Side side,
                    const Apply& equal = {});

/// Each element's neighbour on one side, in an array of two or more. The element at that end is its
/// own neighbour.
HostArray neighbours(const HostArray& keys, Side side, SourceLocation here);

/// Whether two keys are in different runs.
Var<bool> differ(const Scalars& a, const Scalars& b);

}  // namespace knap::library
