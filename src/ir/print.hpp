#pragma once

#include <string>

#include "ir/ir.hpp"

namespace knap::ir {

std::string_view name_of(Scope scope);
std::string_view name_of(Role role);

/// One operation, such as `%3: f32 = add %1 %2`.
std::string to_string(const Module& module, const Function& function, Value value);

/// Prints every function with its parameters, and then one operation to a line, indented by region.
/// The text shows all that a pass can depend on, except source locations.
std::string to_string(const Module& module);

}  // namespace knap::ir
