// Stride analysis: finds the integers that grow by a constant stride from one lane, or one item, to
// the next. An access whose index has a stride of 1 is a plain vector access.
#pragma once

#include <functional>
#include <optional>

#include "analysis/integer_range.hpp"
#include "ir/regions.hpp"

namespace knap::analysis {

using Stride = std::optional<int64_t>;

/// `seed` supplies the strides that are known directly, such as 0 for a uniform value, and the rest
/// are derived. A stride is valid across `neighbours` lanes, modulo the range of the value's type.
ir::PerValue<Stride> find_strides(
    const ir::Function& function, const RangeTable& ranges, int neighbours,
    const std::function<Stride(ir::Value, const ir::PerValue<Stride>& so_far)>& seed);

/// The integers that have a stride which is known only at run time, such as an index into a
/// transposed view.
ir::PerValue<bool> find_run_time_strides(const ir::Function& function,
                                         const ir::PerValue<Stride>& strides);

}  // namespace knap::analysis
