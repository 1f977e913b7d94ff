#pragma once

#include <string_view>

#include "target/target_info.hpp"

namespace knap::targets {

/// A target with only the features that every OpenCL C, SPIR-V, GLSL or Metal device has.
Target portable_target(Dialect dialect, std::string name);
Target cuda_target(int arch);
Target check_target(int subgroup_size);

/// Whether this machine's processor has the instruction set.
bool runs_here(Isa isa);
/// Whether this processor has tile registers for `bfloat16`.
bool has_amx();
/// The widest of the CPU targets that this machine runs, such as "cpu:x86-64-v4".
std::string_view native_cpu_name();

}  // namespace knap::targets
