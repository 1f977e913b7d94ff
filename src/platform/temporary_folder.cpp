#include "platform/temporary_folder.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "platform/files.hpp"

namespace knap::platform {

TemporaryFolder::TemporaryFolder() {
  std::error_code error;
  const std::filesystem::path parent = std::filesystem::temp_directory_path(error);
  if (error)
    throw SystemError(
        fmt::format("there is no folder for temporary files ({}); set TMPDIR", error.message()));
  try {
    path_ = new_private_folder(std::filesystem::absolute(parent)).string();
  } catch (const SystemError& cause) {
    throw SystemError(fmt::format("{}; set TMPDIR", cause.what()));
  }
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TemporaryFolder::path(std::string_view name) const {
  return fmt::format("{}/{}", path_, name);
}

std::string TemporaryFolder::write(std::string_view name, const std::string& bytes) const {
  std::ofstream file(Path(path(name)), std::ios::binary);
  if (!(file << bytes << std::flush)) {
    throw SystemError(fmt::format("cannot write {} ({}); set TMPDIR", path(name),
                                  std::generic_category().message(errno)));
  }
  return path(name);
}

std::string TemporaryFolder::read(std::string_view name) const {
  return (std::ostringstream() << std::ifstream(Path(path(name)), std::ios::binary).rdbuf()).str();
}

}  // namespace knap::platform
