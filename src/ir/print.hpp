#pragma once

#include <string>

#include "ir/ir.hpp"

namespace knap::ir {

std::string_view name_of(Code code);

/// One operation, such as `%3: f32 = add %1 %2`.
std::string to_string(const Module& module, const Function& function, Value value);

/// Every function, one operation to a line, indented by region.
std::string to_string(const Module& module);

}  // namespace knap::ir
