#pragma once

#include <cstdint>
#include <span>

namespace knap::runtime {

/// Whether CUDA_VISIBLE_DEVICES hides the GPU with this UUID. Vulkan ignores that variable, but on
/// a shared machine a hidden GPU belongs to someone else.
bool is_hidden_nvidia_gpu(std::span<const uint8_t, 16> uuid);

}  // namespace knap::runtime
