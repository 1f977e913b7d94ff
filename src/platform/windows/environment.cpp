#include "platform/environment.hpp"

#include <cstdlib>

#include "platform/files.hpp"

namespace knap::platform {

// The narrow functions would lose whatever the system's code page lacks.
std::optional<std::string> find_environment_variable(const char* name) {
  const wchar_t* value = _wgetenv(Path(name).c_str());
  return value == nullptr ? std::nullopt : std::optional(Path(value).string());
}

void set_default_environment_variable(const char* name, const char* value) {
  if (!find_environment_variable(name)) _putenv_s(name, value);
}

}  // namespace knap::platform
