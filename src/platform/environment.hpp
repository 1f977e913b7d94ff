#pragma once

#include <optional>
#include <string>

namespace knap::platform {

std::optional<std::string> find_environment_variable(const char* name);
/// Sets a variable for this process, unless it is already set.
void set_default_environment_variable(const char* name, const char* value);

/// Empty if the variable is not set.
inline std::string environment_variable(const char* name) {
  return find_environment_variable(name).value_or("");
}

inline bool environment_flag(const char* name) {
  return !environment_variable(name).empty() && environment_variable(name) != "0";
}

}  // namespace knap::platform
