// VK_KHR_cooperative_matrix and VK_KHR_shader_bfloat16, which are newer than Debian 12's headers.
#pragma once

#include "drivers/vulkan/api.hpp"
#include "target/features.hpp"

namespace knap::vulkan {

struct CooperativeMatrixFeatures {
  VkStructureType sType =
      static_cast<VkStructureType>(1000506000);  // NOLINT(*-naming, *EnumCastOutOfRange)
  void* pNext = nullptr;                         // NOLINT(*-naming)
  VkBool32 matrices = 0, robust_access = 0;
};

struct Bfloat16Features {
  VkStructureType sType =
      static_cast<VkStructureType>(1000141000);  // NOLINT(*-naming, *EnumCastOutOfRange)
  void* pNext = nullptr;                         // NOLINT(*-naming)
  VkBool32 type = 0, dot_product = 0, matrices = 0;
};

/// Looks for square matrices of 16-bit floats with `float` sums, on a device that has the
/// extension.
void find_cooperative_matrices(VkPhysicalDevice device, int lanes, bool has_bfloat16,
                               Features& features);

/// Rewrites what emit/gpu/cooperative_glsl.hpp describes.
std::vector<uint32_t> with_khronos_matrices(const std::vector<uint32_t>& words);

}  // namespace knap::vulkan
