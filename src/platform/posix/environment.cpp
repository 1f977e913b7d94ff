#include "platform/environment.hpp"

#include <cstdlib>

namespace knap::platform {

std::optional<std::string> find_environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? std::nullopt : std::optional<std::string>(value);
}

void set_default_environment_variable(const char* name, const char* value) {
  setenv(name, value, 0);
}

}  // namespace knap::platform
