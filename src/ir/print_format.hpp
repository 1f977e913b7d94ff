#pragma once

#include <span>
#include <string>

#include "ir/ir.hpp"

namespace knap::ir {

/// The line that a `print` operation writes, given its operands' bits. Throws `fmt::format_error`.
std::string format_print(const Module& module, const Function& function, const Op& print,
                         std::span<const uint64_t> values);

}  // namespace knap::ir
