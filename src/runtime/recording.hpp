#pragma once

#include <deque>
#include <map>

#include "runtime/command.hpp"

namespace knap::detail {

/// Commands, and all the programs and memory that they need.
class RecordingState {
 public:
  /// Runs `queue_work`, and keeps what this thread gives the device meanwhile.
  RecordingState(DeviceState& owner, const std::function<void()>& queue_work, Here here);

  void add(runtime::Command command);
  void keep(const std::shared_ptr<Allocation>& allocation, bool is_written) {
    memory[allocation] |= is_written;
  }

  /// Makes a graph or a command buffer, where the device has them.
  void prepare();
  void replay(StreamState& stream);

  DeviceState& device;
  std::vector<runtime::Command> commands;
  /// With whether each is written.
  std::map<std::shared_ptr<Allocation>, bool> memory;

 private:
  std::deque<runtime::BuiltKernel> kernels_;
  std::deque<std::vector<uint64_t>> words_;
  std::unique_ptr<runtime::Replay> prepared_;
  std::mutex mutex_;
  runtime::Backlog last_replay_;
};

}  // namespace knap::detail
