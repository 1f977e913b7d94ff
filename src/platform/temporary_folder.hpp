#pragma once

#include <string>
#include <string_view>

namespace knap::platform {

/// A new folder that only this user can read. The destructor removes it with all its files.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  std::string path(std::string_view name) const;
  /// Writes a file in the folder and returns its path.
  std::string write(std::string_view name, const std::string& bytes) const;
  /// Returns a file's bytes, or an empty string if there is no such file.
  std::string read(std::string_view name) const;

 private:
  std::string path_;
};

}  // namespace knap::platform
