#pragma once

#include <source_location>

namespace knap::detail {

/// The user's line. As a defaulted last parameter it is filled in at the call.
using SourceLocation = std::source_location;

}  // namespace knap::detail
