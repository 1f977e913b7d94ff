#pragma once

#include <deque>
#include <map>
#include <set>

#include "runtime/streams/command.hpp"

namespace knap::runtime {

/// Pauses the recording for the work that initialises a buffer made by `tune`'s lambda, so that the
/// work runs at once. The lambda may keep that buffer, and a recording is not always run.
class RecordingPause {
 public:
  explicit RecordingPause(const detail::UntypedSpan& span);
  /// Pauses any recording.
  RecordingPause();
  RecordingPause(const RecordingPause&) = delete;
  RecordingPause& operator=(const RecordingPause&) = delete;
  ~RecordingPause();

 private:
  detail::RecordingState* paused_ = nullptr;
};

}  // namespace knap::runtime

namespace knap::detail {

/// Commands, and all the programs and memory that they need.
class RecordingState {
 public:
  enum class Purpose : uint8_t { replay, tuning };

  /// Runs `queue_work`, and records the work that this thread submits to the device meanwhile.
  RecordingState(DeviceState& owner, Purpose why, const std::function<void()>& queue_work,
                 SourceLocation here);

  void add(runtime::Command command);
  void keep(const std::shared_ptr<Allocation>& allocation, bool is_written) {
    memory[allocation] |= is_written;
  }

  /// Must be called after each allocation that is made during the recording.
  void note_new(const std::shared_ptr<Allocation>& allocation);
  /// Whether the allocation was made during the recording, and only the commands give it contents.
  bool is_new(const std::shared_ptr<Allocation>& allocation) const;
  /// A new allocation of about this size that only the commands still refer to, or null.
  std::shared_ptr<Allocation> reusable_block(int64_t bytes) const;

  /// Makes a graph or a command buffer, where the device has them.
  void prepare();
  void replay(StreamState& stream);
  /// Replays for as long as the word at `flag` is not zero, if the device can test that by itself.
  /// Otherwise this does nothing, and returns false.
  bool loop_on_device(StreamState& stream, runtime::Address flag);

  DeviceState& device;
  const Purpose purpose;
  /// Distinguishes it from all other recordings, and is not 0.
  const uint64_t serial;
  std::vector<runtime::Command> commands;
  /// The memory that the commands use, and whether they write it.
  std::map<std::shared_ptr<Allocation>, bool> memory;

 private:
  friend class runtime::RecordingPause;

  bool can_run_prepared(const StreamState& stream) const;
  /// Orders `submit` after other uses of the memory, and after the last replay.
  void in_turn(StreamState& stream, const std::function<void()>& submit);
  void run_prepared(StreamState& stream, const std::function<void()>& run);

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
