#include "drivers/cpu/c_compiler.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "runtime/environment.hpp"
#include "runtime/files.hpp"
#include "runtime/image.hpp"

namespace knap::cpu {

using runtime::DriverError;

namespace {

std::string error_text(int error) { return std::generic_category().message(error); }

/// A private folder that is removed with all in it.
class Scratch {
 public:
  Scratch() {
    std::error_code error;
    const std::filesystem::path parent = std::filesystem::temp_directory_path(error);
    if (error)
      throw DriverError(
          fmt::format("there is no folder for temporary files ({}); set TMPDIR", error.message()));
    path_ = std::filesystem::absolute(parent / "knap-XXXXXX");
    if (mkdtemp(path_.data()) == nullptr) {
      throw DriverError(
          fmt::format("cannot write in {} ({}); set TMPDIR", parent.string(), error_text(errno)));
    }
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  std::string path(std::string_view name) const { return fmt::format("{}/{}", path_, name); }

  std::string write(std::string_view name, const std::string& bytes) const {
    std::ofstream file(path(name), std::ios::binary);
    if (!(file << bytes << std::flush)) {
      throw DriverError(
          fmt::format("cannot write {} ({}); set TMPDIR", path(name), error_text(errno)));
    }
    return path(name);
  }

  std::string read(std::string_view name) const {
    return (std::ostringstream() << std::ifstream(path(name), std::ios::binary).rdbuf()).str();
  }

 private:
  std::string path_;
};

/// Runs a command with no shell between, and says whether it succeeded.
bool run(std::vector<std::string> command, const std::string& log) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT,
                                   S_IRUSR | S_IWUSR);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, arguments[0], &files, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) {
    throw DriverError(fmt::format(
        "kernels for the CPU need a C compiler, and {:?} cannot be run ({}); install GCC or "
        "Clang, or set KNAP_CC to one",
        command[0], error_text(error)));
  }
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return status == 0;
}

}  // namespace

std::string c_compiler() {
  const std::string chosen = runtime::setting("KNAP_CC");
  return chosen.empty() ? "cc" : chosen;
}

// Asking it for its version would take longer than loading the kernel.
std::string identity_of_c_compiler() {
  std::string name = c_compiler();
  if (name.find('/') != std::string::npos) return name + " " + runtime::identity_of_file(name);
  std::istringstream folders(runtime::setting("PATH"));
  for (std::string folder; std::getline(folders, folder, ':');) {
    const std::filesystem::path path = std::filesystem::path(folder) / name;
    if (access(path.c_str(), X_OK) == 0) return name + " " + runtime::identity_of_file(path);
  }
  return name;
}

std::string compile_c(const std::string& text, const std::vector<std::string>& flags,
                      const std::string& compiler) {
  const Scratch scratch;
  std::vector<std::string> command{compiler};
  command.insert(command.end(), flags.begin(), flags.end());
  command.insert(command.end(),
                 {"-Werror=implicit-function-declaration", "-pipe", "-shared", "-fPIC", "-o",
                  scratch.path("kernel.so"), scratch.write("kernel.c", text), "-lm"});
  const bool succeeded = run(command, scratch.path("log"));
  std::string bytes = scratch.read("kernel.so");
  if (!succeeded || bytes.empty()) throw runtime::Rejected(scratch.read("log"));
  return bytes;
}

runtime::SharedLibrary load_library(const std::string& bytes) {
  // The loader knows a library by its path, and a removed folder's name may come round again.
  static std::atomic<uint64_t> loaded = 0;
  const Scratch scratch;
  return runtime::SharedLibrary(scratch.write(fmt::format("kernel{}.so", ++loaded), bytes));
}

}  // namespace knap::cpu
