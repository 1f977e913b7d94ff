// PyTorch runs in a process of its own.
#include "torch_peer.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>

#include <fmt/format.h>

#include "harness.hpp"

namespace knap::bench {

double time_in_torch(const std::array<int64_t, 4>& shape, const std::string& expression) {
  static std::ifstream answers;
  static FILE* const questions = [] {
    const auto pipe =
        std::filesystem::temp_directory_path() / fmt::format("knap-torch-{}", getpid());
    require(mkfifo(pipe.c_str(), 0600) == 0, "making a pipe");
    std::signal(SIGPIPE, SIG_IGN);
    setenv("KNAP_TORCH_PEER", KNAP_TORCH_PEER, 1);
    setenv("KNAP_TORCH_ANSWERS", pipe.c_str(), 1);
    FILE* process = popen(R"(python3 "$KNAP_TORCH_PEER" > "$KNAP_TORCH_ANSWERS")",
                          "w");  // NOLINT(cert-env33-c,bugprone-command-processor)
    answers.open(pipe);
    std::filesystem::remove(pipe);
    return process;
  }();
  fmt::print(questions, "[[{}], \"{}\"]\n", fmt::join(shape, ", "), expression);
  std::fflush(questions);
  double milliseconds = 0;
  if (!(answers >> milliseconds))
    throw std::runtime_error("python3 did not answer; it needs PyTorch with CUDA");
  return milliseconds;
}

}  // namespace knap::bench
