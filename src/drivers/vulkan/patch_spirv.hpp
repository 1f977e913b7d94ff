// Patches glslang's SPIR-V with what GLSL cannot express.
#pragma once

#include "drivers/vulkan/adapter.hpp"
#include "ir/ir.hpp"

namespace knap::vulkan {

std::vector<uint32_t> patch_spirv(const std::string& spirv, const Adapter& adapter,
                                  const Target& target, const ir::Module& module);

}  // namespace knap::vulkan
