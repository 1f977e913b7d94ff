#pragma once

#include <string>
#include <vector>

namespace knap::cuda {

/// Why NVRTC cannot be loaded, or nothing if it can.
std::string nvrtc_problem();

/// CUDA C++ to a cubin for one architecture, such as 90. It needs NVRTC, and no GPU.
std::string compile_cuda(const std::string& text, int arch, std::vector<std::string> flags);

}  // namespace knap::cuda
