#pragma once

#include <string_view>

#include "knap/target.hpp"

namespace knap::ir {

Target cuda_target(int arch);
Target check_target(int subgroup_size);

/// The widest of the CPU targets that this machine runs, such as "cpu:x86-64-v4".
std::string_view native_cpu_name();

}  // namespace knap::ir
