#pragma once

#include "library/graph/array_call.hpp"

namespace knap::library {

/// A weighted histogram without atomics, whose order would make sums of floats differ from run to
/// run. Each element of `in` is a bin and a weight of the type `total`.
HostArray sum_in_bins(const ArrayCall& call, const HostArray& in, const Layout& total,
                      int64_t count);

/// A CPU's histogram, or null if its policy prefers another. Each element of `in` is a bin, and if
/// `is_weighted` a weight of the type `total`.
HostArray count_bins_serially(const ArrayCall& call, const HostArray& in, bool is_weighted,
                              const Layout& total, int64_t bins);

}  // namespace knap::library
