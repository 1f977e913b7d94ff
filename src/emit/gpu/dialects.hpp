// The languages for GPUs, and the flags that their compilers need.
#pragma once

#include "emit/printer.hpp"

namespace knap::emitter {

Source print_cuda(const Job& job);
Source print_opencl(const Job& job);
Source print_glsl(const Job& job);
Source print_metal(const Job& job);

/// ptxas limits register use to raise occupancy, unless it is told that one resident group is
/// enough. A long loop of arithmetic gains more from instruction-level parallelism.
bool is_arithmetic_heavy(const ir::Function& function);

std::vector<std::string> cuda_flags(const ir::Module& lowered);
/// These flags also apply to SPIR-V.
std::string opencl_flags(const Target& target, const ir::Module& module, bool is_optimised);

}  // namespace knap::emitter
