#pragma once

#include <string_view>

namespace knap::compiler {

/// A hash of all of knap's source, which the build works out. Unlike a version number, it cannot
/// be left as it was.
std::string_view source_digest();

}  // namespace knap::compiler
