// Enumerates Vulkan's devices and their capabilities.
#pragma once

#include "drivers/vulkan/api.hpp"
#include "drivers/vulkan/cooperative_matrices.hpp"
#include "target/workarounds.hpp"

namespace knap::vulkan {

class Adapter {
 public:
  /// The devices, best first. Throws a `SystemError` if there are none.
  static const std::vector<std::unique_ptr<Adapter>>& all();

  explicit Adapter(VkPhysicalDevice device);
  Adapter(const Adapter&) = delete;  // its structures point to each other
  Adapter& operator=(const Adapter&) = delete;
  ~Adapter() = default;

  const VkPhysicalDeviceLimits& limits() const { return properties.properties.limits; }
  runtime::Candidate::Kind kind() const;
  /// Why the device cannot be used. Empty if it can.
  std::string problem() const;
  /// Why another device may be the better choice. Empty if there is no such reason.
  std::string drawback() const;
  /// A driver's time limit applies to a whole batch.
  int most_commands_in_a_batch() const;

  Target target(std::string name) const;
  /// Whether a pipeline must request the target's subgroup size, and whether it can request full
  /// subgroups.
  bool can_choose_subgroup_size() const;
  bool can_fill_subgroups() const { return size_features_.computeFullSubgroups != 0; }

  VkDevice create_device() const;

  VkPhysicalDevice handle;
  uint32_t queue_family = UINT32_MAX;
  /// How many of the device's queues knap uses.
  uint32_t queue_count = 1;
  uint32_t timestamp_bits = 0;
  VkPhysicalDeviceMemoryProperties memory{};
  VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
  VkPhysicalDeviceVulkan11Properties properties11{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES};
  VkPhysicalDeviceVulkan12Properties properties12{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES};

 private:
  Vendor vendor() const { return vendor_of_pci_id(properties.properties.vendorID); }
  int subgroup_size() const;
  bool fuses_fma() const;
  Version mesa_version() const;

  bool has_shading_rates_ = false;

  std::vector<const char*> extensions_;
  CooperativeMatrixFeatures matrices_;
  Bfloat16Features bfloat16_;
  VkPhysicalDeviceSubgroupSizeControlPropertiesEXT sizes_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES_EXT};
  VkPhysicalDeviceShaderCoreProperties2AMD amd_cores_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_2_AMD};
  VkPhysicalDeviceFeatures2 features_{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  VkPhysicalDeviceVulkan11Features features11_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES};
  VkPhysicalDeviceVulkan12Features features12_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceSubgroupSizeControlFeaturesEXT size_features_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES_EXT};
  VkPhysicalDeviceShaderAtomicFloatFeaturesEXT float_atomics_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT};
  VkPhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR reconvergence_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW_FEATURES_KHR};
};

}  // namespace knap::vulkan
