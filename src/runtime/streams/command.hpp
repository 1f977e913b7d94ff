// Asynchronous work reaches a queue as a `Command`, so that it is recorded and profiled in one
// place.
#pragma once

#include "runtime/devices/device_state.hpp"

namespace knap::detail {
class RecordingState;
}

namespace knap::runtime {

/// A launch or an asynchronous copy.
struct Command {
  enum class Kind : uint8_t { launch, zero, copy, upload, download, inspect };

  Kind kind;
  Address to = 0;
  Address from = 0;
  int64_t bytes = 0;
  /// For an upload or a download. The host's side of the copy is an offset into this memory.
  std::shared_ptr<detail::PinnedMemory> pinned = {};
  const BuiltKernel* kernel = nullptr;
  std::span<uint64_t> words = {};
  std::shared_ptr<const Read> read = {};

  bool uses_log() const { return kernel != nullptr && kernel->uses_log; }
  /// A launch that uses the log must first be passed to `Log::bind`.
  void issue(Queue& queue) const;
};

/// Queues the command, or adds it to the recording that this thread is making.
void submit(detail::StreamState& stream, const Command& command);

/// Must be called before submitting work that uses the memory.
void note_use(detail::StreamState& stream, const std::shared_ptr<detail::Allocation>& memory,
              bool is_written);

/// What this thread is recording for the device, or null.
detail::RecordingState* recording_for(const detail::DeviceState& device);

/// Throws if this thread is recording for the device. Blocking calls cannot be recorded.
void refuse_while_recording(const detail::DeviceState& device, detail::SourceLocation here);

}  // namespace knap::runtime
