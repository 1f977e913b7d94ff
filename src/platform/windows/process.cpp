#include "platform/process.hpp"

#include <fmt/format.h>
#include <io.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <sstream>

#include "platform/environment.hpp"
#include "platform/files.hpp"
#include "platform/windows/win32.hpp"

namespace knap::platform {
namespace {

std::atomic<bool> has_failed = false;

// An exit handler cannot change the exit status. This one is registered before the program's, so
// it runs after them.
[[maybe_unused]] const int is_registered = std::atexit([] {
  if (!has_failed) return;
  std::cout.flush();
  std::fflush(nullptr);
  TerminateProcess(GetCurrentProcess(), EXIT_FAILURE);
});

/// A word as the C runtime's parser of command lines reads it back. Backslashes are special only
/// before a quotation mark.
std::string as_one_word(std::string_view word) {
  std::string text = "\"";
  size_t backslashes = 0;
  for (const char each : word) {
    if (each == '"') text.append(backslashes + 1, '\\');
    backslashes = each == '\\' ? backslashes + 1 : 0;
    text += each;
  }
  return text.append(backslashes, '\\') + '"';
}

}  // namespace

int fork_count() { return 0; }

void fail_at_exit() { has_failed = true; }

void on_fork(void (* /*before*/)(), void (* /*in_parent*/)(), void (* /*in_child*/)()) {}

int64_t process_id() { return GetCurrentProcessId(); }

bool errors_go_to_terminal() { return _isatty(_fileno(stderr)) != 0; }

// Windows' own search would also take a program from the current folder.
std::string find_program(const std::string& name) {
  Path file = name;
  if (file.extension() != ".exe") file += ".exe";
  if (file.has_parent_path()) return file.string();
  std::istringstream folders(environment_variable("PATH"));
  for (std::string folder; std::getline(folders, folder, ';');) {
    std::error_code ignored;
    if (!folder.empty() && std::filesystem::is_regular_file(Path(folder) / file, ignored))
      return (Path(folder) / file).string();
  }
  return "";
}

bool run_program(std::vector<std::string> command, const std::string& log) {
  const Path program = find_program(command[0]);
  std::string words;
  for (const std::string& each : command) words += as_one_word(each) + ' ';
  std::wstring line = Path(words).wstring();

  SECURITY_ATTRIBUTES inherited{sizeof(inherited), nullptr, TRUE};
  const auto output = owned(CreateFileW(Path(log).c_str(), GENERIC_WRITE,
                                        FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                                        &inherited, CREATE_ALWAYS, 0, nullptr));
  STARTUPINFOW startup{};
  startup.cb = sizeof(startup);
  startup.dwFlags = STARTF_USESTDHANDLES;
  startup.hStdOutput = startup.hStdError = output.get();
  PROCESS_INFORMATION started{};
  if (program.empty())
    throw SystemError(fmt::format("{:?} cannot be run (it is not on the PATH)", command[0]));
  if (CreateProcessW(program.c_str(), line.data(), nullptr, nullptr, TRUE, CREATE_NO_WINDOW,
                     nullptr, nullptr, &startup, &started) == 0)
    throw SystemError(fmt::format("{:?} cannot be run ({})", command[0], last_error().message()));
  const auto process = owned(started.hProcess), thread = owned(started.hThread);
  WaitForSingleObject(process.get(), INFINITE);
  DWORD status = 1;
  GetExitCodeProcess(process.get(), &status);
  return status == 0;
}

}  // namespace knap::platform
