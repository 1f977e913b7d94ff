// What GLSL cannot say, and is put into the SPIR-V that glslang gives.
#pragma once

#include "drivers/vulkan/adapter.hpp"
#include "ir/ir.hpp"

namespace knap::vulkan {

std::vector<uint32_t> amended(const std::string& spirv, const Adapter& adapter,
                              const Target& target, const ir::Module& module);

}  // namespace knap::vulkan
