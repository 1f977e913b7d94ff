#pragma once

#include "library/graph/array_call.hpp"

namespace knap::library {

/// Writes each run's first key and its total to `out`, as far as they fit, and their number to
/// `count`. All the arrays have rank 1, and the inputs are readable. `pair` is the layout of a key
/// and a total.
void reduce_runs(const ArrayCall& call, const HostArray& keys, const HostArray& values,
                 const Callable& op, const Layout& pair, const HostArray& out,
                 const HostArray& count);

}  // namespace knap::library
