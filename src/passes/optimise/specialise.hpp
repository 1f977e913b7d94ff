// Puts what a variant promises into a kernel's parameters, and drops the bounds of accesses.
#pragma once

#include "passes/builder.hpp"
#include "passes/variant.hpp"

namespace knap::passes {

Function specialise(const Function& function, bool is_kernel, const Variant& variant);

}  // namespace knap::passes
