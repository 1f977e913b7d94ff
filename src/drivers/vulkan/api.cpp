#include "drivers/vulkan/api.hpp"

#include <fmt/format.h>

namespace knap::vulkan {

const Api& Api::get() {
  static const Api* const api = [] {
    auto loaded = std::make_unique<Api>();
    const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                        .pEngineName = "knap",
                                        .apiVersion = VK_API_VERSION_1_2};
    VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                              .pApplicationInfo = &application};
    // The loader hides MoltenVK from a program that does not ask for drivers of its kind.
    const char* const portability = VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME;
    for (const auto& each : enumerate<VkExtensionProperties>(
             loaded->vkEnumerateInstanceExtensionProperties, nullptr)) {
      if (each.extensionName != std::string_view(portability)) continue;
      info.flags = VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR;
      info.enabledExtensionCount = 1;
      info.ppEnabledExtensionNames = &portability;
    }
    check(loaded->vkCreateInstance(&info, nullptr, &loaded->instance), "starting Vulkan");
    return loaded.release();
  }();
  return *api;
}

void check(VkResult result, std::string_view doing) {
  std::string_view semantics;
  switch (result) {
    case VK_SUCCESS: return;
    case VK_ERROR_OUT_OF_HOST_MEMORY:
    case VK_ERROR_OUT_OF_DEVICE_MEMORY: semantics = ": out of memory"; break;
    case VK_ERROR_INCOMPATIBLE_DRIVER:
      semantics = ": there is no driver; install one, or lavapipe";
      break;
    case VK_ERROR_DEVICE_LOST:
      semantics =
          ": a kernel launched before this line failed or ran too long, and the device cannot "
          "be used again; look for an index that is out of range, with KNAP_CHECKED=1";
      break;
    case VK_ERROR_UNKNOWN:
      semantics = ", which names no cause; NVIDIA's driver gives it for a Local array of 16 KB";
      break;
    default: break;
  }
  throw SystemError(fmt::format("{} failed with Vulkan's error {}{}", doing,
                                static_cast<int>(result), semantics));
}

}  // namespace knap::vulkan
