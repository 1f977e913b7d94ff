#include "drivers/vulkan/adapter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>

#include "runtime/devices/visible_gpus.hpp"
#include "target/target_info.hpp"
#include "target/targets.hpp"

namespace knap::vulkan {

using Kind = runtime::Candidate::Kind;

namespace {

template <class Head, class Next>
void chain(Head& head, Next& next) {
  next.pNext = std::exchange(head.pNext, &next);
}

std::vector<std::unique_ptr<Adapter>> find_adapters() {
  const Api& api = Api::get();
  std::vector<std::unique_ptr<Adapter>> adapters;
  for (VkPhysicalDevice each :
       enumerate<VkPhysicalDevice>(api.vkEnumeratePhysicalDevices, api.instance))
    adapters.push_back(std::make_unique<Adapter>(each));
  if (adapters.empty()) throw SystemError("Vulkan has no devices; install a driver, or lavapipe");
  std::ranges::stable_sort(adapters, {}, &Adapter::kind);
  return adapters;
}

/// Vulkan never promises an exact division, square root or fma.
Exactness exactness_of(VkBool32 denormals, VkBool32 rounding, VkBool32 special_values) {
  return denormals != 0 && rounding != 0 && special_values != 0 ? Exactness::basic
                                                                : Exactness::none;
}

}  // namespace

const std::vector<std::unique_ptr<Adapter>>& Adapter::all() {
  static const auto& adapters = *new std::vector(find_adapters());
  return adapters;
}

Adapter::Adapter(VkPhysicalDevice device) : handle(device) {
  const Api& api = Api::get();
  api.vkGetPhysicalDeviceProperties2(device, &properties);
  if (properties.properties.apiVersion < VK_API_VERSION_1_2) return;

  const auto offered =
      enumerate<VkExtensionProperties>(api.vkEnumerateDeviceExtensionProperties, device, nullptr);
  const auto offers = [&](std::string_view name) {
    return std::ranges::any_of(offered,
                               [&](const auto& each) { return each.extensionName == name; });
  };
  has_shading_rates_ = offers(VK_KHR_FRAGMENT_SHADING_RATE_EXTENSION_NAME);
  const auto extend = [&](const char* name, auto& features) {
    if (!offers(name)) return false;
    extensions_.push_back(name);
    chain(features_, features);
    return true;
  };
  if (extend(VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME, size_features_))
    chain(properties, sizes_);
  extend(VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME, float_atomics_);
  extend(VK_KHR_SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW_EXTENSION_NAME, reconvergence_);
  if (extend("VK_KHR_cooperative_matrix", matrices_)) extend("VK_KHR_shader_bfloat16", bfloat16_);
  // A program must enable this wherever it is offered. Its header is only in the beta set.
  if (offers("VK_KHR_portability_subset")) extensions_.push_back("VK_KHR_portability_subset");
  if (offers(VK_AMD_SHADER_CORE_PROPERTIES_2_EXTENSION_NAME)) chain(properties, amd_cores_);
  chain(properties, properties11);
  chain(properties, properties12);
  chain(features_, features11_);
  chain(features_, features12_);
  api.vkGetPhysicalDeviceProperties2(device, &properties);
  api.vkGetPhysicalDeviceFeatures2(device, &features_);
  api.vkGetPhysicalDeviceMemoryProperties(device, &memory);
  // The device is created with all of its features except these, which cost time.
  features_.features.robustBufferAccess = matrices_.robust_access = VK_FALSE;
  features12_.bufferDeviceAddressCaptureReplay = features12_.bufferDeviceAddressMultiDevice =
      VK_FALSE;

  const auto families =
      enumerate<VkQueueFamilyProperties>(api.vkGetPhysicalDeviceQueueFamilyProperties, device);
  // AMD's graphics queue is a single one, shared with the display, and has a short time limit.
  const auto computes = std::ranges::max_element(families, {}, [&](const auto& family) {
    const bool is_apart =
        vendor() == Vendor::amd && (family.queueFlags & VK_QUEUE_GRAPHICS_BIT) == 0;
    return (family.queueFlags & VK_QUEUE_COMPUTE_BIT) == 0 ? 0 : is_apart ? 2 : 1;
  });
  if (computes == families.end() || (computes->queueFlags & VK_QUEUE_COMPUTE_BIT) == 0) return;
  queue_family = static_cast<uint32_t>(computes - families.begin());
  queue_count = std::min(computes->queueCount, 4U);
  timestamp_bits = computes->timestampValidBits;
}

Kind Adapter::kind() const {
  const VkPhysicalDeviceType type = properties.properties.deviceType;
  if (type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU) return Kind::gpu;
  return type == VK_PHYSICAL_DEVICE_TYPE_CPU || type == VK_PHYSICAL_DEVICE_TYPE_OTHER
             ? Kind::software
             : Kind::integrated_gpu;
}

std::string Adapter::problem() const {
  const std::array<std::pair<bool, std::string_view>, 9> needs{{
      {properties.properties.apiVersion >= VK_API_VERSION_1_2, "Vulkan 1.2"},
      {queue_family != UINT32_MAX, "a compute queue"},
      {features12_.bufferDeviceAddress, "bufferDeviceAddress"},
      {features12_.vulkanMemoryModel, "vulkanMemoryModel"},
      {features_.features.shaderInt64, "shaderInt64"},
      {features_.features.shaderInt16, "shaderInt16"},
      {features12_.shaderInt8, "shaderInt8"},
      {features11_.storageBuffer16BitAccess, "storageBuffer16BitAccess"},
      {features12_.storageBuffer8BitAccess, "storageBuffer8BitAccess"},
  }};
  for (const auto& [is_met, what] : needs) {
    if (!is_met) return fmt::format("{} does not have {}", properties.properties.deviceName, what);
  }

  if (vendor() == Vendor::nvidia && runtime::is_hidden_nvidia_gpu(properties11.deviceUUID))
    return fmt::format("{} is hidden by CUDA_VISIBLE_DEVICES", properties.properties.deviceName);
  return "";
}

std::string Adapter::drawback() const {
  if (kind() == Kind::software) return "";
  // Only AMD says how large a GPU is. Apple's lack double, but none of them is small.
  const bool is_small = amd_cores_.activeComputeUnitCount > 0
                            ? amd_cores_.activeComputeUnitCount <= 4
                            : features_.features.shaderFloat64 == 0 && vendor() != Vendor::apple;
  if (kind() == Kind::integrated_gpu && is_small)
    return "it is a small integrated GPU, or one without double";
  return subgroup_size() == 1 ? "knap has no subgroups through this driver" : "";
}

int Adapter::most_commands_in_a_batch() const {
  return vendor() == Vendor::nvidia || kind() == Kind::software ? 64 : 8;
}

Version Adapter::mesa_version() const {
  Version version{0, 0};
  std::sscanf(properties12.driverInfo, "Mesa %d.%d", &version.first, &version.second);
  return version;
}

// Vulkan lets a driver split an fma. These drivers are known not to.
bool Adapter::fuses_fma() const {
  switch (properties12.driverID) {
    case VK_DRIVER_ID_NVIDIA_PROPRIETARY:
    case VK_DRIVER_ID_INTEL_OPEN_SOURCE_MESA: return true;
    case VK_DRIVER_ID_MESA_LLVMPIPE: return mesa_version() >= Version{26, 2};
    // Shading rates and a fused fma both came with RDNA2.
    case VK_DRIVER_ID_MESA_RADV: return has_shading_rates_;
    default: return false;
  }
}

bool Adapter::can_choose_subgroup_size() const {
  return size_features_.subgroupSizeControl != 0 &&
         sizes_.minSubgroupSize != sizes_.maxSubgroupSize &&
         (sizes_.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) != 0;
}

int Adapter::subgroup_size() const {
  constexpr VkSubgroupFeatureFlags needed =
      VK_SUBGROUP_FEATURE_BASIC_BIT | VK_SUBGROUP_FEATURE_VOTE_BIT |
      VK_SUBGROUP_FEATURE_BALLOT_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_BIT;
  uint32_t size = sizes_.minSubgroupSize == sizes_.maxSubgroupSize ? sizes_.minSubgroupSize : 0;
  // Intel's threads have room for 16 lanes of most kernels, and spill with 32.
  if (can_choose_subgroup_size())
    size = std::clamp(vendor() == Vendor::intel ? 16U : 32U, sizes_.minSubgroupSize,
                      sizes_.maxSubgroupSize);
  // On Apple's GPUs the size cannot be required, but is always the one that is reported.
  if (size == 0 && vendor() == Vendor::apple) size = properties11.subgroupSize;
  const bool has_all = (properties11.subgroupSupportedOperations & needed) == needed;
  return has_all && size >= 1 && size <= 64 ? static_cast<int>(size) : 1;
}

Target Adapter::target(std::string name) const {
  Target target = targets::portable_target(Dialect::glsl, std::move(name));
  target.subgroup_size = subgroup_size();
  uint32_t largest_group = std::min(
      {1024U, limits().maxComputeWorkGroupInvocations, limits().maxComputeWorkGroupSize[0]});
  if (can_choose_subgroup_size() && target.subgroup_size > 1)
    largest_group = std::min<uint64_t>(
        largest_group, uint64_t{sizes_.maxComputeWorkgroupSubgroups} * target.subgroup_size);
  target.max_group_size = static_cast<int>(largest_group);
  target.max_shared_bytes = limits().maxComputeSharedMemorySize;
  target.has_double = features_.features.shaderFloat64 != 0;
  target.has_64_bit_atomics = features12_.shaderBufferInt64Atomics != 0;

  const bool is_nvidia = properties12.driverID == VK_DRIVER_ID_NVIDIA_PROPRIETARY;
  const bool is_lavapipe = properties12.driverID == VK_DRIVER_ID_MESA_LLVMPIPE;
  // Mesa's driver for NVIDIA's cards has neither the faults nor the promises of NVIDIA's own.
  if (is_nvidia || vendor() != Vendor::nvidia) set_driver(target, vendor());
  if (is_lavapipe) set_driver(target, Vendor::lavapipe, mesa_version());

  TargetLimits& own_limits = edit_info(target).limits;
  own_limits.max_pushed_bytes = std::min(limits().maxPushConstantsSize, 256U);
  own_limits.max_grid_x = std::min<int64_t>(limits().maxComputeWorkGroupCount[0], INT32_MAX);
  own_limits.max_grid_yz = std::min(
      {limits().maxComputeWorkGroupCount[1], limits().maxComputeWorkGroupCount[2], 65535U});

  Features& features = edit_info(target).features;
  // This is the same hardware for which CUDA makes these guarantees.
  features.groups_progress = is_nvidia;

  features.approximates_division = !is_lavapipe;

  features.approximates_double_division = features.approximates_division && !is_nvidia;
  features.has_shared_64_bit_atomics = features12_.shaderSharedInt64Atomics != 0;
  features.has_fma = fuses_fma();
  features.may_split_fma = !fuses_fma();
  features.converts_float16 =
      features12_.shaderFloat16 != 0 &&
      properties12.denormBehaviorIndependence != VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE &&
      exactness_of(properties12.shaderDenormPreserveFloat16,
                   properties12.shaderRoundingModeRTEFloat16,
                   properties12.shaderSignedZeroInfNanPreserveFloat16) != Exactness::none;
  features.must_ask_to_reconverge = reconvergence_.shaderSubgroupUniformControlFlow != 0;
  features.has_atomic_f32_add = float_atomics_.shaderBufferFloat32AtomicAdd != 0;
  features.atomic_add_flushes_denormals = true;
  if (matrices_.matrices != 0 && features12_.shaderFloat16 != 0 && can_fill_subgroups())
    find_cooperative_matrices(handle, target.subgroup_size, bfloat16_.matrices != 0, features);
  features.f32 = exactness_of(properties12.shaderDenormPreserveFloat32,
                              properties12.shaderRoundingModeRTEFloat32,
                              properties12.shaderSignedZeroInfNanPreserveFloat32);
  features.f64 = exactness_of(properties12.shaderDenormPreserveFloat64,
                              properties12.shaderRoundingModeRTEFloat64,
                              properties12.shaderSignedZeroInfNanPreserveFloat64);
  return target;
}

VkDevice Adapter::create_device() const {
  const std::vector<float> priorities(queue_count, 1);
  const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueFamilyIndex = queue_family,
                                      .queueCount = queue_count,
                                      .pQueuePriorities = priorities.data()};
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = &features_,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queue,
                                .enabledExtensionCount = static_cast<uint32_t>(extensions_.size()),
                                .ppEnabledExtensionNames = extensions_.data()};
  VkDevice device = nullptr;
  check(Api::get().vkCreateDevice(handle, &info, nullptr, &device), "opening the device");
  return device;
}

}  // namespace knap::vulkan
