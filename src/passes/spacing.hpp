// Which integers grow by a fixed step from one lane, or one item, to the next. An index with a step
// of 1 is a plain vector access.
#pragma once

#include <functional>
#include <optional>

#include "ir/regions.hpp"
#include "passes/facts.hpp"

namespace knap::passes {

using Step = std::optional<int64_t>;

/// `seed` gives the steps that are known outright, such as 0 for a uniform value; the rest are
/// derived. A step holds, modulo its type's range, over `neighbours` lanes.
ir::PerValue<Step> find_steps(const ir::Function& function, const FactTable& facts, int neighbours,
                              const std::function<Step(ir::Value)>& seed);

/// Over the lanes of a CPU's vector, once control flow is masks.
ir::PerValue<Step> find_lane_steps(const ir::Module& module, const ir::Function& function,
                                   const FactTable& facts, int lanes);

}  // namespace knap::passes
