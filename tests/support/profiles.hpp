// Stand-ins for GPUs that are not here. While one lives, every device of a real driver answers
// knap's questions as the profile's GPU does, and runs the kernels itself.
#pragma once

#include <memory>
#include <string_view>

namespace knap::test {

/// With `Fidelity::runs`, the answers that decide what a kernel means stay true.
enum class Fidelity : uint8_t { describes, runs };

/// Each returns null if it has no profile of that name.
std::shared_ptr<void> stand_in_for_opencl(std::string_view profile);
std::shared_ptr<void> stand_in_for_vulkan(std::string_view profile, Fidelity fidelity);

}  // namespace knap::test
