// What the standard library can do on every system. The rest is in posix/ and windows/.
#include "platform/files.hpp"

#include <fmt/format.h>

#include <fstream>

#include "platform/environment.hpp"

namespace knap::platform {

SystemError cannot(std::string_view verb, const Path& path, std::error_code error) {
  return SystemError(fmt::format("cannot {} {} ({})", verb, path.string(), error.message()));
}

Path user_folder(const char* own_setting, const char* xdg_setting, std::string_view in_home) {
  if (!environment_variable(own_setting).empty()) return environment_variable(own_setting);
  if (!environment_variable(xdg_setting).empty())
    return Path(environment_variable(xdg_setting)) / "knap";
  return default_user_folder(in_home);
}

std::string identity_of_file(const Path& path) {
  std::error_code error;
  const Path real = std::filesystem::canonical(path, error);
  if (error) return "";
  const auto changed = std::filesystem::last_write_time(real, error).time_since_epoch();
  return fmt::format("{} {} {}", real.string(), std::filesystem::file_size(real, error),
                     static_cast<int64_t>(changed.count()));
}

std::string read_file(const Path& path, uintmax_t max_bytes) {
  std::error_code error;
  const uintmax_t size = std::filesystem::file_size(path, error);
  if (error || size > max_bytes)
    throw cannot("read", path, error ? error : make_error_code(std::errc::file_too_large));
  std::string bytes(size, '\0');
  std::ifstream file(path, std::ios::binary);
  if (!file.is_open()) throw cannot("read", path, {errno, std::generic_category()});
  bytes.resize(file.read(bytes.data(), std::ssize(bytes)).gcount());
  return bytes;
}

}  // namespace knap::platform
