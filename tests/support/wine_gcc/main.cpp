// Under Wine, this is the C compiler. It hands its arguments to compile.sh, which runs outside
// Wine. Wine cannot wait for such a program, so the script leaves its status in a file.
#include <process.h>

#include <filesystem>
#include <fstream>
#include <iostream>
#include <thread>

int main(int argc, char** argv) {
  const std::string job =
      (std::filesystem::temp_directory_path() / std::to_string(_getpid())).string();
  {
    std::ofstream words(job + ".words", std::ios::binary);
    for (int i = 1; i < argc; ++i) words << argv[i] << '\n';
  }
  std::filesystem::remove(job + ".status");  // a killed process with this id may have left one
  _spawnl(_P_NOWAIT, "Z:\\bin\\bash", "bash", KNAP_COMPILE_SCRIPT, job.c_str(), nullptr);
  while (!std::filesystem::exists(job + ".status"))
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  int status = 1;
  std::ifstream(job + ".status") >> status;
  std::cout << std::ifstream(job + ".log").rdbuf();
  for (const char* ending : {".words", ".log", ".status"}) std::filesystem::remove(job + ending);
  return status;
}
