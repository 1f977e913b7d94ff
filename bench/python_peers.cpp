// Each peer in Python runs in a process of its own.
#include "python_peers.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>

#include <fmt/format.h>

#include "harness.hpp"

namespace knap::bench {

namespace {

/// A script that answers each line with a number.
class PythonPeer {
 public:
  PythonPeer(const std::string& script, std::string needs) : needs_(std::move(needs)) {
    const auto pipe =
        std::filesystem::temp_directory_path() / fmt::format("knap-peer-{}", getpid());
    require(mkfifo(pipe.c_str(), 0600) == 0, "making a pipe");
    std::signal(SIGPIPE, SIG_IGN);
    setenv("KNAP_PEER", (KNAP_SOURCE_DIR "/bench/" + script).c_str(), 1);
    setenv("KNAP_ANSWERS", pipe.c_str(), 1);
    // NOLINTNEXTLINE(cert-env33-c,bugprone-command-processor)
    questions_ = popen(R"(python3 "$KNAP_PEER" > "$KNAP_ANSWERS")", "w");
    answers_.open(pipe);
    std::filesystem::remove(pipe);
  }

  double ask(const std::string& question) {
    fmt::print(questions_, "{}\n", question);
    std::fflush(questions_);
    double answer = 0;
    if (!(answers_ >> answer))
      throw std::runtime_error("python3 did not answer; it needs " + needs_);
    return answer;
  }

 private:
  std::string needs_;
  FILE* questions_;
  std::ifstream answers_;
};

}  // namespace

double time_in_torch(const std::array<int64_t, 4>& shape, const std::string& expression) {
  static PythonPeer peer("torch_peer.py", "PyTorch with CUDA");
  return peer.ask(fmt::format("[[{}], {:?}]", fmt::join(shape, ", "), expression));
}

double time_in_warp(const std::string& name, int64_t count) {
  static PythonPeer peer("warp_peer.py", "the package warp-lang");
  return peer.ask(fmt::format("[{:?}, {}]", name, count));
}

}  // namespace knap::bench
