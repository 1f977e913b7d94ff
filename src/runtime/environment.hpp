#pragma once

#include <cstdlib>
#include <string>

namespace knap::runtime {

/// An environment variable; empty if it is not set.
inline std::string setting(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

inline bool is_switched_on(const char* name) {
  return !setting(name).empty() && setting(name) != "0";
}

}  // namespace knap::runtime
