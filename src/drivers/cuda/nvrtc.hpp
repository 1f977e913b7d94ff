#pragma once

#include <string>
#include <vector>

namespace knap::cuda {

/// Why NVRTC cannot be loaded. Empty if it can.
std::string nvrtc_problem();
/// A string that changes when NVRTC is upgraded.
std::string identity_of_nvrtc();

/// Compiles CUDA C++ to a cubin or PTX for one architecture, such as 90. Needs NVRTC but no GPU.
std::string compile_cuda(const std::string& text, int arch, std::vector<std::string> flags,
                         bool gives_ptx = false);

}  // namespace knap::cuda
