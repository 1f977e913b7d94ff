#include "runtime/devices/visible_gpus.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <vector>

#include "platform/environment.hpp"
#include "platform/shared_library.hpp"

namespace knap::runtime {

namespace {

using Uuid = std::array<uint8_t, 16>;

/// Only CUDA's driver knows which GPUs the variable's numbers mean. The driver is loaded directly,
/// because knap may have been built without its CUDA back end.
std::vector<Uuid> visible_uuids() {
  std::vector<Uuid> visible;
  try {
    static const platform::SharedLibrary& cuda =
        *new platform::SharedLibrary(platform::Library::cuda);
    int count = 0;
    if (cuda.find<int (*)(unsigned)>("cuInit")(0) != 0 ||
        cuda.find<int (*)(int*)>("cuDeviceGetCount")(&count) != 0)
      return {};
    for (int ordinal = 0; ordinal < count; ++ordinal) {
      int device = 0;
      if (Uuid uuid{}; cuda.find<int (*)(int*, int)>("cuDeviceGet")(&device, ordinal) == 0 &&
                       cuda.find<int (*)(Uuid*, int)>("cuDeviceGetUuid_v2")(&uuid, device) == 0)
        visible.push_back(uuid);
    }
  } catch (const SystemError&) {
    return {};  // without CUDA, no GPU is known to be visible
  }
  return visible;
}

}  // namespace

bool is_hidden_nvidia_gpu(std::span<const uint8_t, 16> uuid) {
  if (!platform::find_environment_variable("CUDA_VISIBLE_DEVICES")) return false;
  return std::ranges::none_of(visible_uuids(),
                              [&](const Uuid& each) { return std::ranges::equal(each, uuid); });
}

}  // namespace knap::runtime
