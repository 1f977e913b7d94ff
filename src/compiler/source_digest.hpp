#pragma once

#include <string_view>

namespace knap::compiler {

/// A hash of all of knap's source, computed by the build. Unlike a version, it cannot go stale.
std::string_view source_digest();

}  // namespace knap::compiler
