#include <array>

#include "drivers/check/check_driver.hpp"
#include "drivers/cpu/cpu_driver.hpp"
#include "drivers/cuda/cuda_driver.hpp"
#include "drivers/opencl/opencl_driver.hpp"
#include "drivers/vulkan/vulkan_driver.hpp"

std::span<const knap::runtime::Backend> knap::runtime::backends() {
  static constexpr std::array all{
#ifdef KNAP_WITH_CUDA
      Backend{"cuda", cuda::list_devices, cuda::open_device, cuda::toolchain_for},
#endif
#ifdef KNAP_WITH_OPENCL
      Backend{"opencl", [] { return opencl::list_devices(Dialect::opencl); },
              [](const std::string& which) { return opencl::open_device(Dialect::opencl, which); },
              nullptr, opencl::open_in_context},
#endif
#ifdef KNAP_WITH_VULKAN
      Backend{"vulkan", vulkan::list_devices, vulkan::open_device, vulkan::toolchain_for},
#endif
#if defined(KNAP_WITH_OPENCL) && defined(KNAP_WITH_SPIRV)
      Backend{"opencl+spirv", [] { return opencl::list_devices(Dialect::spirv); },
              [](const std::string& which) { return opencl::open_device(Dialect::spirv, which); },
              [](const Target&) {
                return Toolchain{"",
                                 [](const std::string& spirv, const ir::Module&) { return spirv; }};
              }},
#endif
      Backend{"cpu", cpu::list_devices, cpu::open_device, cpu::toolchain_for},
      Backend{"check", check::list_devices, check::open_device},
  };
  return all;
}
