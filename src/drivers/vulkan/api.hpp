#pragma once

#include <vulkan/vulkan_core.h>

#include "platform/shared_library.hpp"
#include "runtime/driver.hpp"

// Vulkan's structures are initialised with their type first. The other members are set by name, or
// are left zero.
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

namespace knap::vulkan {

/// The Vulkan 1.2 API, loaded at run time through the loader.
struct Api {
  /// Loads the API and creates the instance on first use, or throws a `SystemError` that says why.
  static const Api& get();

  platform::SharedLibrary library{platform::Library::vulkan};
  VkInstance instance = nullptr;
  KNAP_SYMBOL(vkCreateInstance);
  KNAP_SYMBOL(vkEnumerateInstanceExtensionProperties);
  KNAP_SYMBOL(vkEnumeratePhysicalDevices);
  KNAP_SYMBOL(vkEnumerateDeviceExtensionProperties);
  KNAP_SYMBOL(vkGetPhysicalDeviceProperties2);
  KNAP_SYMBOL(vkGetPhysicalDeviceFeatures2);
  KNAP_SYMBOL(vkGetPhysicalDeviceMemoryProperties);
  KNAP_SYMBOL(vkGetPhysicalDeviceQueueFamilyProperties);
  KNAP_SYMBOL(vkCreateDevice);
  KNAP_SYMBOL(vkGetDeviceQueue);
  KNAP_SYMBOL(vkCreateBuffer);
  KNAP_SYMBOL(vkDestroyBuffer);
  KNAP_SYMBOL(vkGetBufferMemoryRequirements);
  KNAP_SYMBOL(vkGetBufferDeviceAddress);
  KNAP_SYMBOL(vkAllocateMemory);
  KNAP_SYMBOL(vkFreeMemory);
  KNAP_SYMBOL(vkBindBufferMemory);
  KNAP_SYMBOL(vkMapMemory);
  KNAP_SYMBOL(vkCreateShaderModule);
  KNAP_SYMBOL(vkDestroyShaderModule);
  KNAP_SYMBOL(vkCreatePipelineLayout);
  KNAP_SYMBOL(vkCreateComputePipelines);
  KNAP_SYMBOL(vkDestroyPipeline);
  KNAP_SYMBOL(vkCreateCommandPool);
  KNAP_SYMBOL(vkAllocateCommandBuffers);
  KNAP_SYMBOL(vkBeginCommandBuffer);
  KNAP_SYMBOL(vkEndCommandBuffer);
  KNAP_SYMBOL(vkQueueSubmit);
  KNAP_SYMBOL(vkCreateSemaphore);
  KNAP_SYMBOL(vkWaitSemaphores);
  KNAP_SYMBOL(vkCreateQueryPool);
  KNAP_SYMBOL(vkDestroyQueryPool);
  KNAP_SYMBOL(vkGetQueryPoolResults);
  KNAP_SYMBOL(vkCmdPipelineBarrier);
  KNAP_SYMBOL(vkCmdCopyBuffer);
  KNAP_SYMBOL(vkCmdFillBuffer);
  KNAP_SYMBOL(vkCmdUpdateBuffer);
  KNAP_SYMBOL(vkCmdBindPipeline);
  KNAP_SYMBOL(vkCmdPushConstants);
  KNAP_SYMBOL(vkDestroyCommandPool);
  KNAP_SYMBOL(vkGetSemaphoreCounterValue);
  KNAP_SYMBOL(vkCmdExecuteCommands);
  KNAP_SYMBOL(vkCmdDispatch);
  KNAP_SYMBOL(vkCmdResetQueryPool);
  KNAP_SYMBOL(vkCmdWriteTimestamp);
};

/// Throws a `SystemError` unless `result` is success.
void check(VkResult result, std::string_view doing);

/// Vulkan's two-call enumeration: asks for the count, and then for the elements.
template <class T, class Ask, class... Subject>
std::vector<T> enumerate(Ask ask, Subject... subject) {
  uint32_t count = 0;
  ask(subject..., &count, nullptr);
  std::vector<T> answers(count);
  ask(subject..., &count, answers.data());
  return answers;
}

}  // namespace knap::vulkan
