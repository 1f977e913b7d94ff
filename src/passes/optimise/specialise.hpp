// Applies a variant's guarantees to the kernel's parameters, and drops the bounds checks.
#pragma once

#include "passes/builder.hpp"
#include "passes/variant.hpp"

namespace knap::passes {

Function specialise(const Function& function, bool is_kernel, const Variant& variant);

}  // namespace knap::passes
