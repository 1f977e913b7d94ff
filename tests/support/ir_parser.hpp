#pragma once

#include <string>

#include "ir/ir.hpp"

namespace knap::test {

/// Reads what `ir::to_string` writes. A value may have any label, such as `%sum`.
ir::Module parse_ir(const std::string& text);

}  // namespace knap::test
