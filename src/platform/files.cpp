#include "platform/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <thread>

#include "platform/environment.hpp"
#include "platform/system_error.hpp"

namespace knap::platform {
namespace {

SystemError cannot(std::string_view verb, const Path& path, int error) {
  return SystemError(fmt::format("cannot {} {} ({})", verb, path.string(),
                                 std::generic_category().message(error)));
}

}  // namespace

Path user_folder(const char* own_setting, const char* xdg_setting, std::string_view in_home) {
  if (!environment_variable(own_setting).empty()) return environment_variable(own_setting);
  if (!environment_variable(xdg_setting).empty())
    return Path(environment_variable(xdg_setting)) / "knap";
  if (environment_variable("HOME").empty()) throw SystemError("HOME is not set");
  return Path(environment_variable("HOME")) / in_home / "knap";
}

void require_private_folder(const Path& folder) {
  struct stat status{};
  if (stat(folder.c_str(), &status) != 0) {
    const Path own = folder.has_filename() ? folder : folder.parent_path();
    std::error_code ignored;  // mkdir below reports a failure
    std::filesystem::create_directories(own.parent_path(), ignored);
    if ((mkdir(own.c_str(), S_IRWXU) != 0 && errno != EEXIST) || stat(own.c_str(), &status) != 0)
      throw cannot("make", folder, errno);
  }
  if (!S_ISDIR(status.st_mode)) throw cannot("use", folder, ENOTDIR);
  if (status.st_uid != geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0)
    throw SystemError(fmt::format("other users can write in {}", folder.string()));
}

std::string identity_of_file(const Path& path) {
  std::error_code error;
  const Path real = std::filesystem::canonical(path, error);
  struct stat status{};
  if (error || stat(real.c_str(), &status) != 0) return "";
  return fmt::format("{} {} {}.{}", real.string(), status.st_size, status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec);
}

std::string read_file(const Path& path, uintmax_t max_bytes) {
  std::error_code error;
  const uintmax_t size = std::filesystem::file_size(path, error);
  if (error || size > max_bytes) throw cannot("read", path, error ? error.value() : EFBIG);
  std::string bytes(size, '\0');
  std::ifstream file(path, std::ios::binary);
  if (!file.is_open()) throw cannot("read", path, errno);
  bytes.resize(file.read(bytes.data(), std::ssize(bytes)).gcount());
  return bytes;
}

void replace_file(const Path& path, std::string_view bytes, std::filesystem::perms permissions) {
  std::string draft = fmt::format("{}{}XXXXXX", path.string(), temporary_suffix);
  const int file = mkostemp(draft.data(), O_CLOEXEC);
  if (file < 0) throw cannot("write", path, errno);
  int error = fchmod(file, static_cast<mode_t>(permissions)) == 0 ? 0 : errno;
  while (error == 0 && !bytes.empty()) {
    const ssize_t written = ::write(file, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) error = errno;
    bytes.remove_prefix(std::max<ssize_t>(written, 0));
  }
  if (close(file) != 0 && error == 0) error = errno;
  if (error == 0 && rename(draft.c_str(), path.c_str()) != 0) error = errno;
  if (error == 0) return;
  unlink(draft.c_str());
  throw cannot("write", path, error);
}

FileLock::FileLock(const Path& path, uint32_t key, std::chrono::seconds patience)
    : file_(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR)) {
  struct flock one_byte{
      .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = key, .l_len = 1, .l_pid = 0};
  const auto give_up = std::chrono::steady_clock::now() + patience;
  while (fcntl(file_, F_OFD_SETLK, &one_byte) != 0 && errno == EAGAIN &&
         std::chrono::steady_clock::now() < give_up)
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
}

// Closing alone would leave the lock with any child that was forked meanwhile.
FileLock::~FileLock() {
  struct flock all{.l_type = F_UNLCK, .l_whence = SEEK_SET, .l_start = 0, .l_len = 0, .l_pid = 0};
  fcntl(file_, F_OFD_SETLK, &all);
  close(file_);
}

}  // namespace knap::platform
