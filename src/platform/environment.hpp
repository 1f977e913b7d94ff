#pragma once

#include <cstdlib>
#include <string>

namespace knap::platform {

/// An environment variable; empty if it is not set.
inline std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

inline bool environment_flag(const char* name) {
  return !environment_variable(name).empty() && environment_variable(name) != "0";
}

inline bool has_environment_variable(const char* name) { return std::getenv(name) != nullptr; }

/// Sets a variable for this process, unless it is already set.
inline void set_default_environment_variable(const char* name, const char* value) {
  setenv(name, value, 0);
}

}  // namespace knap::platform
