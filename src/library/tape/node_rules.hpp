// Matrix products, attention and Fourier transforms, when a tape follows them.
#pragma once

#include "library/tape/following.hpp"

namespace knap::library::tape {

/// Returns the gradients of the operands, which are the inputs other than an epilogue. The node no
/// longer has them; they are in `Backward::kept`, unless it is linear.
using NodeRule = std::vector<HostArray> (*)(const ArrayNode& node, const ArrayCall& call,
                                            const Backward& from);

/// As `node.push`. The operands and the result go through memory, and the epilogue runs apart.
void push_by_rule(const ArrayCall& call, const ArrayNode& node, const HostArray& out,
                  bool is_linear, NodeRule rule);

/// Sums along each dimension in which `shape` has an extent of 1, and `a` another.
HostArray summed_to(const ArrayCall& call, const HostArray& a, const Extents& shape);

}  // namespace knap::library::tape
