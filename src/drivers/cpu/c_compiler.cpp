#include "drivers/cpu/c_compiler.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "compiler/image.hpp"
#include "platform/environment.hpp"
#include "platform/files.hpp"
#include "platform/process.hpp"
#include "platform/temporary_folder.hpp"

namespace knap::cpu {

std::string c_compiler() {
  const std::string chosen = platform::environment_variable("KNAP_CC");
  return chosen.empty() ? platform::default_c_compiler() : chosen;
}

// Asking the compiler for its version would take longer than loading the kernel.
std::string identity_of_c_compiler() {
  const std::string name = c_compiler();
  return name + " " + platform::identity_of_file(platform::find_program(name));
}

std::string compile_c(const std::string& text, const std::vector<std::string>& flags,
                      const std::string& compiler) {
  const platform::TemporaryFolder scratch;
  std::vector<std::string> command{compiler};
  command.insert(command.end(), flags.begin(), flags.end());
  std::ranges::copy(platform::shared_library_flags(compiler), std::back_inserter(command));
  command.insert(command.end(),
                 {"-Werror=implicit-function-declaration", "-o", scratch.path("kernel.so"),
                  scratch.write("kernel.c", text), "-lm"});
  bool succeeded = false;
  try {
    succeeded = platform::run_program(command, scratch.path("log"));
  } catch (const SystemError& error) {
    throw SystemError(
        fmt::format("kernels for the CPU need a C compiler, and {}; install GCC or Clang, or set "
                    "KNAP_CC to one",
                    error.what()));
  }
  std::string bytes = scratch.read("kernel.so");
  if (!succeeded || bytes.empty()) throw compiler::Rejected(scratch.read("log"));
  return bytes;
}

}  // namespace knap::cpu
