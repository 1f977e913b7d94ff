#pragma once

#include <string>

namespace knap::vulkan {

/// Compiles GLSL to SPIR-V for Vulkan 1.2, or throws `compiler::Rejected`. Needs no device.
std::string compile_glsl(const std::string& text, bool debug);

std::string glslang_version();

}  // namespace knap::vulkan
