// The backward passes of `matmul` and `attention`, as more products.
#pragma once

#include "library/tape/node_rules.hpp"

namespace knap::library {

/// `gradient` is the result's, with the rank of the factors.
std::vector<HostArray> product_gradients(const ArrayCall& call, const tape::Backward& from,
                                         const HostArray& gradient, bool allows_tf32);
std::vector<HostArray> attention_gradients(const ArrayCall& call, const tape::Backward& from,
                                           bool is_causal, double scale);

}  // namespace knap::library
