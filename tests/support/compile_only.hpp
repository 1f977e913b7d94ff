// Devices that build kernels for a GPU that is not here. Their launches do nothing.
#pragma once

#include <knap/knap.hpp>

namespace knap::test {

/// Stops at the source, which `compile_for_gpu.sh` then takes from the dump.
Device source_only(const Target& target);

/// Makes pipelines with the first Vulkan driver, and asks nothing else of it. That suits RADV under
/// RADV_FORCE_FAMILY, which has AMD's real compiler but no queues or memory.
Device pipelines_only();

}  // namespace knap::test
