#pragma once

#include <vulkan/vulkan_core.h>

#include "platform/shared_library.hpp"
#include "runtime/driver.hpp"

// A structure's first member names its type. The rest are given by name, or else are zero.
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

namespace knap::vulkan {

/// Vulkan 1.2, through the loader, at run time.
struct Api {
  /// Loads it and makes the instance the first time, or throws a `SystemError` that says why not.
  static const Api& get();

  platform::SharedLibrary library{"libvulkan.so.1"};
  VkInstance instance = nullptr;
  KNAP_SYMBOL(vkCreateInstance);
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

/// The answers of a function that is asked first how many there are.
template <class T, class Ask, class... Subject>
std::vector<T> enumerate(Ask ask, Subject... subject) {
  uint32_t count = 0;
  ask(subject..., &count, nullptr);
  std::vector<T> answers(count);
  ask(subject..., &count, answers.data());
  return answers;
}

}  // namespace knap::vulkan
