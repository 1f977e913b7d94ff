#pragma once

#include <deque>
#include <map>
#include <set>

#include "runtime/streams/command.hpp"

namespace knap::runtime {

/// While one lives, work is not recorded if it gives a buffer that `tune`'s lambda has made its
/// first contents. The lambda may keep that buffer, and a recording is not always run.
class FirstContents {
 public:
  explicit FirstContents(const detail::UntypedSpan& span);
  FirstContents(const FirstContents&) = delete;
  FirstContents& operator=(const FirstContents&) = delete;
  ~FirstContents();

 private:
  detail::RecordingState* paused_ = nullptr;
};

}  // namespace knap::runtime

namespace knap::detail {

/// Commands, and all the programs and memory that they need.
class RecordingState {
 public:
  enum class Purpose : uint8_t { replay, tuning };

  /// Runs `queue_work`, and keeps what this thread gives the device meanwhile.
  RecordingState(DeviceState& owner, Purpose why, const std::function<void()>& queue_work,
                 SourceLocation here);

  void add(runtime::Command command);
  void keep(const std::shared_ptr<Allocation>& allocation, bool is_written) {
    memory[allocation] |= is_written;
  }

  /// Comes after an allocation that is made while this records.
  void note_new(const std::shared_ptr<Allocation>& allocation);
  /// Whether it was made here, and has no contents but what the commands give it.
  bool is_new(const std::shared_ptr<Allocation>& allocation) const;
  /// Such an allocation of about this size that only the commands still refer to, or null.
  std::shared_ptr<Allocation> dropped_block(int64_t bytes) const;

  /// Makes a graph or a command buffer, where the device has them.
  void prepare();
  void replay(StreamState& stream);

  DeviceState& device;
  const Purpose purpose;
  std::vector<runtime::Command> commands;
  /// With whether each is written.
  std::map<std::shared_ptr<Allocation>, bool> memory;

 private:
  friend class runtime::FirstContents;

  std::multimap<int64_t, std::weak_ptr<Allocation>> new_by_size_;
  /// The modules of the prepared commands that report to the main stream's log.
  std::vector<std::shared_ptr<const ir::Module>> logged_;
  std::deque<runtime::BuiltKernel> kernels_;
  std::deque<std::vector<uint64_t>> words_;
  std::unique_ptr<runtime::Replay> prepared_;
  std::mutex mutex_;
  runtime::PendingWork last_replay_;
};

}  // namespace knap::detail
