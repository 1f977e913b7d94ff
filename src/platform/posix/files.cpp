#include "platform/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <thread>

#include "platform/environment.hpp"
#include "platform/system_error.hpp"

namespace knap::platform {
namespace {

std::error_code code(int error) { return {error, std::generic_category()}; }

}  // namespace

Path default_user_folder(std::string_view in_home) {
  if (environment_variable("HOME").empty()) throw SystemError("HOME is not set");
  return Path(environment_variable("HOME")) / in_home / "knap";
}

Path new_private_folder(const Path& parent) {
  std::string path = parent / "knap-XXXXXX";
  if (mkdtemp(path.data()) == nullptr) throw cannot("write in", parent, code(errno));
  return path;
}

void require_private_folder(const Path& folder) {
  struct stat status{};
  if (stat(folder.c_str(), &status) != 0) {
    const Path own = folder.has_filename() ? folder : folder.parent_path();
    std::error_code ignored;  // mkdir below reports a failure
    std::filesystem::create_directories(own.parent_path(), ignored);
    if ((mkdir(own.c_str(), S_IRWXU) != 0 && errno != EEXIST) || stat(own.c_str(), &status) != 0)
      throw cannot("make", folder, code(errno));
  }
  if (!S_ISDIR(status.st_mode)) throw cannot("use", folder, code(ENOTDIR));
  if (status.st_uid != geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0)
    throw SystemError(fmt::format("other users can write in {}", folder.string()));
}

void replace_file(const Path& path, std::string_view bytes, std::filesystem::perms permissions) {
  std::string draft = fmt::format("{}{}XXXXXX", path.string(), temporary_suffix);
  const int file = mkostemp(draft.data(), O_CLOEXEC);
  if (file < 0) throw cannot("write", path, code(errno));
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
  throw cannot("write", path, code(error));
}

FileLock::FileLock(const Path& path, uint32_t key, std::chrono::seconds patience)
    : file_(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR)) {
  struct flock one_byte{};
  one_byte.l_type = F_WRLCK;
  one_byte.l_start = key;
  one_byte.l_len = 1;
  const auto give_up = std::chrono::steady_clock::now() + patience;
  while (fcntl(static_cast<int>(file_), F_OFD_SETLK, &one_byte) != 0 && errno == EAGAIN &&
         std::chrono::steady_clock::now() < give_up)
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
}

// Closing alone would leave the lock with any child that was forked meanwhile.
FileLock::~FileLock() {
  struct flock all{};
  all.l_type = F_UNLCK;
  fcntl(static_cast<int>(file_), F_OFD_SETLK, &all);
  close(static_cast<int>(file_));
}

}  // namespace knap::platform
