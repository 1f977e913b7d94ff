#include <array>

#include "drivers/check/check_driver.hpp"
#include "drivers/cpu/cpu_driver.hpp"
#include "drivers/cuda/cuda_driver.hpp"

std::span<const knap::runtime::Backend> knap::runtime::backends() {
  static constexpr std::array all{
#ifdef KNAP_WITH_CUDA
      Backend{"cuda", cuda::list_devices, cuda::open_device},
#endif
      Backend{"cpu", cpu::list_devices, cpu::open_device},
      Backend{"check", check::list_devices, check::open_device},
  };
  return all;
}
