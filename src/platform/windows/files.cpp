#include "platform/files.hpp"

#include <fmt/format.h>

#include <atomic>
#include <fstream>

#include "platform/environment.hpp"
#include "platform/windows/win32.hpp"

namespace knap::platform {
namespace {

/// No other running process or thread gets the same.
std::string unique_text() {
  static std::atomic<uint64_t> made = 0;
  return fmt::format("{}-{}-{}", GetCurrentProcessId(), GetTickCount64(), ++made);
}

}  // namespace

Path default_user_folder(std::string_view in_home) {
  if (environment_variable("LOCALAPPDATA").empty()) throw SystemError("LOCALAPPDATA is not set");
  return (Path(environment_variable("LOCALAPPDATA")) / "knap" / in_home).make_preferred();
}

// A folder inherits its access list, and those under a user's profile are private.

Path new_private_folder(const Path& parent) {
  Path path = parent / ("knap-" + unique_text());
  if (CreateDirectoryW(path.c_str(), nullptr) == 0) throw cannot("write in", parent, last_error());
  return path;
}

void require_private_folder(const Path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw cannot("make", folder, error);
}

void replace_file(const Path& path, std::string_view bytes,
                  std::filesystem::perms /*permissions*/) {
  const Path draft = fmt::format("{}{}{}", path.string(), temporary_suffix, unique_text());
  std::error_code error;
  if (!(std::ofstream(draft, std::ios::binary) << bytes << std::flush))
    error = {errno, std::generic_category()};
  // A file cannot be replaced while another process reads it, which takes little time.
  for (int tries = 100;
       !error && MoveFileExW(draft.c_str(), path.c_str(), MOVEFILE_REPLACE_EXISTING) == 0;
       --tries) {
    const bool is_busy =
        GetLastError() == ERROR_ACCESS_DENIED || GetLastError() == ERROR_SHARING_VIOLATION;
    if (!is_busy || tries == 0) error = last_error();
    Sleep(5);
  }
  if (!error) return;
  DeleteFileW(draft.c_str());
  throw cannot("write", path, error);
}

FileLock::FileLock(const Path& path, uint32_t key, std::chrono::seconds patience)
    : file_(reinterpret_cast<intptr_t>(
          CreateFileW(path.c_str(), GENERIC_READ | GENERIC_WRITE,
                      FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr, OPEN_ALWAYS,
                      0, nullptr))) {
  const auto give_up = std::chrono::steady_clock::now() + patience;
  while (LockFile(reinterpret_cast<HANDLE>(file_), key, 0, 1, 0) == 0 &&
         GetLastError() == ERROR_LOCK_VIOLATION && std::chrono::steady_clock::now() < give_up)
    Sleep(2);
}

FileLock::~FileLock() { CloseHandle(reinterpret_cast<HANDLE>(file_)); }

}  // namespace knap::platform
