// The kernels of the tutorial, which the benchmarks time as well.
#pragma once

#include <knap/knap.hpp>

namespace knap::tutorial {

#include "listings/tutorial_each.cpp.inc"

#include "listings/tutorial_many.cpp.inc"

#include "listings/tutorial_wide.cpp.inc"

#include "listings/tutorial_group.cpp.inc"

#include "listings/tutorial_array.cpp.inc"

struct Step {
  const char* name;
  void (*run)(const Device&, Span<const uint32_t>, Span<uint32_t>);
};

inline constexpr std::array steps{Step{"each", sum_each}, Step{"many", sum_many},
                                  Step{"wide", sum_wide}, Step{"group", sum_by_group},
                                  Step{"array", sum_array}};

}  // namespace knap::tutorial
