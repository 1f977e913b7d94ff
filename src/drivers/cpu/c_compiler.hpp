#pragma once

#include <string>
#include <vector>

#include "platform/shared_library.hpp"

namespace knap::cpu {

/// The program that KNAP_CC names, or `cc`.
std::string c_compiler();
/// A string that changes when the C compiler is upgraded.
std::string identity_of_c_compiler();

/// Builds a shared library with the compiler that KNAP_CC names, or `cc`, and returns its bytes.
std::string compile_c(const std::string& text, const std::vector<std::string>& flags,
                      const std::string& compiler = c_compiler());

}  // namespace knap::cpu
