// How knap learns the line of the user's call, for error messages and generated source.
#pragma once

#include <concepts>
#include <source_location>

namespace knap::detail {

/// A line of source. A default-constructed one means that the line is unknown.
using SourceLocation = std::source_location;

/// The line of a call. The last parameter `Caller here = {}` captures the line of each caller.
struct Caller : SourceLocation {
  constexpr Caller(SourceLocation where = SourceLocation::current()) noexcept
      : SourceLocation(where) {}
};

/// Tells a forwarded line from an argument of the user's, where a template could take either.
template <class T>
concept IsLocation = std::derived_from<T, SourceLocation>;

}  // namespace knap::detail
