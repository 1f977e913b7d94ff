// The figures are those that `vulkaninfo` prints for each GPU. lavapipe can run the kernels, but
// only with its own subgroups, arithmetic and faults.
#include "support/profiles.hpp"

#ifdef KNAP_WITH_VULKAN
#include <algorithm>
#include <cstdio>

#include "drivers/vulkan/api.hpp"

namespace knap::test {
namespace {

struct VulkanProfile {
  std::string_view key;
  const char* name;
  uint32_t vendor;
  VkDriverId driver;
  bool is_integrated;
  uint32_t shared_bytes;
  uint32_t pushed_bytes;
  /// The usual subgroup size, the least and the most.
  std::array<uint32_t, 3> lanes;
  bool can_require_lanes;
  bool has_double;
  /// In buffers, and in shared memory.
  std::array<bool, 2> has_64_bit_atomics;
  /// For denormals, and for rounding.
  std::array<VkShaderFloatControlsIndependence, 2> independence;
};

constexpr auto all_apart = VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL;
constexpr auto one_apart = VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_32_BIT_ONLY;
constexpr auto none_apart = VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE;

// clang-format off
constexpr std::array vulkan_profiles{
    VulkanProfile{"rx7900-radv", "AMD Radeon RX 7900 XTX (RADV NAVI31)", 0x1002, VK_DRIVER_ID_MESA_RADV,
                  false, 65536, 256, {64, 32, 64}, true, true, {true, true}, {one_apart, one_apart}},
    VulkanProfile{"vega-radv", "AMD Radeon VII (RADV VEGA20)", 0x1002, VK_DRIVER_ID_MESA_RADV,
                  false, 65536, 256, {64, 64, 64}, true, true, {true, true}, {one_apart, one_apart}},
    VulkanProfile{"a770-anv", "Intel(R) Arc(tm) A770 Graphics (DG2)", 0x8086, VK_DRIVER_ID_INTEL_OPEN_SOURCE_MESA,
                  false, 65536, 128, {32, 8, 32}, true, false, {true, false}, {all_apart, none_apart}},
    VulkanProfile{"m2", "Apple M2", 0x106B, VK_DRIVER_ID_MOLTENVK,
                  true, 32768, 4096, {32, 4, 32}, false, false, {false, false}, {none_apart, none_apart}}};
// clang-format on

const VulkanProfile* vulkan_profile = nullptr;
Fidelity vulkan_fidelity = Fidelity::runs;
decltype(&vkGetPhysicalDeviceProperties2) true_properties = nullptr;
decltype(&vkGetPhysicalDeviceFeatures2) true_features = nullptr;

/// Calls `edit` if the chain has a structure of that type.
template <class T, class Edit>
void edit_in(void* chain, VkStructureType type, Edit edit) {
  for (auto* each = static_cast<VkBaseOutStructure*>(chain); each != nullptr; each = each->pNext) {
    if (each->sType == type) edit(*reinterpret_cast<T*>(each));
  }
}

void VKAPI_CALL device_properties(VkPhysicalDevice device, VkPhysicalDeviceProperties2* all) {
  true_properties(device, all);
  const VulkanProfile& profile = *vulkan_profile;
  VkPhysicalDeviceProperties& own = all->properties;
  std::snprintf(own.deviceName, sizeof(own.deviceName), "%s", profile.name);
  own.vendorID = profile.vendor;
  own.deviceType = profile.is_integrated ? VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU
                                         : VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
  const auto limit = [](uint32_t& to, uint32_t wanted) {
    to = vulkan_fidelity == Fidelity::runs ? std::min(to, wanted) : wanted;
  };
  limit(own.limits.maxComputeSharedMemorySize, profile.shared_bytes);
  limit(own.limits.maxPushConstantsSize, profile.pushed_bytes);
  if (vulkan_fidelity == Fidelity::runs) return;
  edit_in<VkPhysicalDeviceVulkan11Properties>(
      all, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES,
      [&](auto& p) { p.subgroupSize = profile.lanes[0]; });
  edit_in<VkPhysicalDeviceVulkan12Properties>(
      all, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES, [&](auto& p) {
        p.driverID = profile.driver;
        p.denormBehaviorIndependence = profile.independence[0];
        p.roundingModeIndependence = profile.independence[1];
        p.shaderDenormPreserveFloat16 = p.shaderRoundingModeRTEFloat16 =
            p.shaderSignedZeroInfNanPreserveFloat16 = VK_TRUE;
        p.shaderDenormPreserveFloat32 = p.shaderDenormPreserveFloat64 =
            p.shaderRoundingModeRTEFloat32 = p.shaderRoundingModeRTEFloat64 =
                static_cast<VkBool32>(profile.driver != VK_DRIVER_ID_MOLTENVK);
      });
  edit_in<VkPhysicalDeviceSubgroupSizeControlProperties>(
      all, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES, [&](auto& p) {
        p.minSubgroupSize = profile.lanes[1];
        p.maxSubgroupSize = profile.lanes[2];
        p.maxComputeWorkgroupSubgroups = 64;
        p.requiredSubgroupSizeStages = profile.can_require_lanes ? VK_SHADER_STAGE_COMPUTE_BIT : 0;
      });
}

void VKAPI_CALL device_features(VkPhysicalDevice device, VkPhysicalDeviceFeatures2* all) {
  true_features(device, all);
  const auto allow = [](VkBool32& feature, bool is_there) {
    feature =
        static_cast<VkBool32>(is_there && (feature != 0 || vulkan_fidelity == Fidelity::describes));
  };
  allow(all->features.shaderFloat64, vulkan_profile->has_double);
  edit_in<VkPhysicalDeviceVulkan12Features>(
      all, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, [&](auto& f) {
        allow(f.shaderBufferInt64Atomics, vulkan_profile->has_64_bit_atomics[0]);
        allow(f.shaderSharedInt64Atomics, vulkan_profile->has_64_bit_atomics[1]);
      });
}

}  // namespace

std::shared_ptr<void> stand_in_for_vulkan(std::string_view profile, Fidelity fidelity) {
  const auto* const found = std::ranges::find(vulkan_profiles, profile, &VulkanProfile::key);
  if (found == vulkan_profiles.end()) return nullptr;
  vulkan_profile = found;
  vulkan_fidelity = fidelity;
  auto& api = const_cast<vulkan::Api&>(vulkan::Api::get());
  true_properties = std::exchange(api.vkGetPhysicalDeviceProperties2, device_properties);
  true_features = std::exchange(api.vkGetPhysicalDeviceFeatures2, device_features);
  return std::shared_ptr<vulkan::Api>(&api, [](vulkan::Api* own) {
    own->vkGetPhysicalDeviceProperties2 = true_properties;
    own->vkGetPhysicalDeviceFeatures2 = true_features;
  });
}

}  // namespace knap::test

#else

std::shared_ptr<void> knap::test::stand_in_for_vulkan(std::string_view, Fidelity) {
  return nullptr;
}

#endif
