// Which integers grow by a fixed step from one lane, or one item, to the next. An index with a step
// of 1 is a plain vector access.
#pragma once

#include <functional>
#include <optional>

#include "analysis/integer_range.hpp"
#include "ir/regions.hpp"

namespace knap::analysis {

using Stride = std::optional<int64_t>;

/// `seed` gives the steps that are known outright, such as 0 for a uniform value; the rest are
/// derived. A step holds, modulo its type's range, over `neighbours` lanes.
ir::PerValue<Stride> find_strides(const ir::Function& function, const RangeTable& ranges,
                                  int neighbours, const std::function<Stride(ir::Value)>& seed);

/// Over the lanes of a CPU's vector, once control flow is masks.
ir::PerValue<Stride> find_lane_strides(const ir::Module& module, const ir::Function& function,
                                       const RangeTable& ranges, int lanes);

}  // namespace knap::analysis
