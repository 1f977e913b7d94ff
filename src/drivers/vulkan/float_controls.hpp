#pragma once

#include "drivers/vulkan/adapter.hpp"

namespace knap::vulkan {

/// Vulkan may assume that there is no NaN, infinity or -0.0, and may flush denormals, unless a
/// module says otherwise, which GLSL cannot. This gives the module with what the mode needs.
std::vector<uint32_t> with_float_controls(const std::string& spirv, const Adapter& adapter,
                                          const Target& target, Math math);

}  // namespace knap::vulkan
