// All work reaches a queue through here, so that it can be recorded and profiled in one place.
#pragma once

#include "runtime/devices/device_state.hpp"

namespace knap::detail {
class RecordingState;
}

namespace knap::runtime {

/// A launch, or a copy that does not wait.
struct Command {
  enum class Kind : uint8_t { launch, zero, copy, upload, download, inspect };

  Kind kind;
  Address to = 0;
  Address from = 0;
  int64_t bytes = 0;
  /// For an upload or a download, whose other address is an offset in this.
  std::shared_ptr<detail::PinnedMemory> pinned = {};
  const BuiltKernel* kernel = nullptr;
  std::span<uint64_t> words = {};
  std::shared_ptr<const Read> read = {};

  bool uses_log() const { return kernel != nullptr && kernel->uses_log; }
  /// A launch that uses the log must have been bound to it.
  void issue(Queue& queue) const;
};

/// Queues it, or else adds it to what this thread is recording.
void submit(detail::StreamState& stream, const Command& command);

/// Comes before the work that uses the memory.
void note_use(detail::StreamState& stream, const std::shared_ptr<detail::Allocation>& memory,
              bool is_written);

/// What this thread is recording for the device, or null.
detail::RecordingState* recording_for(const detail::DeviceState& device);

/// For a call that waits.
void refuse_while_recording(const detail::DeviceState& device, detail::SourceLocation here);

}  // namespace knap::runtime
