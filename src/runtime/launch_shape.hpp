#pragma once

#include <string_view>

#include "knap/target.hpp"
#include "passes/variant.hpp"

namespace knap::runtime {

/// Throws if the target cannot run a launch of this shape.
ir::LaunchForm checked_form(const detail::Shape& shape, const Target& target,
                            std::string_view kernel);

/// The best variant that the shape allows, before the arguments have had their say.
passes::Variant variant_for(const detail::Shape& shape, const Target& target);

/// A GPU's grid, x first, for the counts of a launch.
std::array<int64_t, 3> grid_for(const ir::LaunchForm& form, const passes::Variant& variant,
                                int items_per_thread, const detail::Traits& traits,
                                const uint64_t* counts);

}  // namespace knap::runtime
