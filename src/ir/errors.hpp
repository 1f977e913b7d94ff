#pragma once

#include <fmt/format.h>

#include <cstdio>
#include <source_location>
#include <string>

#include "knap/error.hpp"

namespace knap::ir {

using Location = std::source_location;

inline std::string to_string(Location where) {
  return fmt::format("{}:{}", where.file_name(), where.line());
}

/// Reports the user's mistake at the user's line.
template <class... Args>
[[noreturn]] void fail(Location where, fmt::format_string<Args...> text, Args&&... args) {
  throw Error(
      fmt::format("{}: {}", to_string(where), fmt::format(text, std::forward<Args>(args)...)));
}

/// Thrown when a kernel exceeds a limit of this device. The kernel might fit another device.
class DoesNotFit : public Error {
 public:
  using Error::Error;
};

template <class... Args>
[[noreturn]] void fail_to_fit(Location where, fmt::format_string<Args...> text, Args&&... args) {
  throw DoesNotFit(
      fmt::format("{}: {}", to_string(where), fmt::format(text, std::forward<Args>(args)...)));
}

/// Writes to standard error. A failure is ignored, because the program may have closed the stream.
template <class... Args>
void warn(fmt::format_string<Args...> text, Args&&... args) {
  std::fputs(fmt::format(text, std::forward<Args>(args)...).c_str(), stderr);
}

/// Reports a bug in knap itself.
template <class... Args>
[[noreturn]] void internal_error(fmt::format_string<Args...> text, Args&&... args) {
  throw Error(fmt::format("internal error in knap, please report it: {}",
                          fmt::format(text, std::forward<Args>(args)...)));
}

}  // namespace knap::ir
