#pragma once

#include <string>
#include <vector>

namespace knap::cuda {

/// Why NVRTC cannot be loaded, or nothing if it can.
std::string nvrtc_problem();
/// It changes when NVRTC is upgraded.
std::string identity_of_nvrtc();

/// CUDA C++ to a cubin for one architecture, such as 90. It needs NVRTC, and no GPU.
std::string compile_cuda(const std::string& text, int arch, std::vector<std::string> flags,
                         bool gives_ptx = false);

}  // namespace knap::cuda
