// Files that other processes may be using too. Failures are `SystemError`s that name the path.
#pragma once

#include <chrono>
#include <filesystem>
#include <string>
#include <string_view>
#include "platform/system_error.hpp"

namespace knap::platform {

using Path = std::filesystem::path;

SystemError cannot(std::string_view verb, const Path& path, std::error_code error);

/// The folder that the environment variable `own_setting` names. Failing that, `knap` inside the
/// folder that `xdg_setting` names, or else `default_user_folder(in_home)`.
Path user_folder(const char* own_setting, const char* xdg_setting, std::string_view in_home);
/// `$HOME/<in_home>/knap`, or on Windows `%LOCALAPPDATA%/knap/<in_home>`.
Path default_user_folder(std::string_view in_home);

/// Makes a folder in `parent` that has a new name, and that only this user can read.
Path new_private_folder(const Path& parent);

/// Creates the folder if necessary, and throws if anyone but this user can write to it.
void require_private_folder(const Path& folder);

/// The file's real path, size and modification time, which change when it is upgraded. Empty if the
/// file does not exist.
std::string identity_of_file(const Path& path);

/// Throws if the path is not a regular file, or if the file is longer than `max_bytes`.
std::string read_file(const Path& path, uintmax_t max_bytes);

/// Replaces a file atomically: a reader sees the old file or the whole new one, even if this
/// process is killed.
void replace_file(const Path& path, std::string_view bytes, std::filesystem::perms permissions);

/// An advisory lock between processes. One file holds any number of locks, each with its own `key`.
/// It only saves work, so it gives up silently if the file system has no locks, or after
/// `patience`, in case the holder has been stopped.
class FileLock {
 public:
  FileLock(const Path& path, uint32_t key, std::chrono::seconds patience);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

 private:
  intptr_t file_;
};

/// Appears in the name of a file that is still being written.
inline constexpr std::string_view temporary_suffix = ".unfinished-";

}  // namespace knap::platform
