#include "runtime/streams/command.hpp"

#include "runtime/streams/recording.hpp"

namespace knap::runtime {

void Command::issue(Queue& queue) const {
  switch (kind) {
    case Kind::launch: return kernel->program->launch(queue, words);
    case Kind::zero: return queue.zero(to, bytes);
    case Kind::copy: return queue.copy(to, from, bytes);
    case Kind::upload:
      return queue.upload_later(to, *pinned->block, static_cast<int64_t>(from), bytes);
    case Kind::inspect: return queue.inspect(*read);
    default: return queue.download_later(*pinned->block, static_cast<int64_t>(to), from, bytes);
  }
}

void submit(detail::StreamState& stream, const Command& command) {
  if (detail::RecordingState* recording = recording_for(stream.device))
    return recording->add(command);
  if (command.pinned != nullptr) command.pinned->users |= stream.bit;
  constexpr std::array names{"", "zero", "copy", "upload", "download", "inspect"};
  const std::string_view name = command.kernel != nullptr
                                    ? std::string_view(command.kernel->module->name())
                                    : names[static_cast<size_t>(command.kind)];
  stream.timeline.measure(name, command.bytes, [&] {
    command.uses_log()
        ? stream.log.launch(*command.kernel->program, command.kernel->module, command.words)
        : command.issue(*stream.queue);
  });
}

void note_use(detail::StreamState& stream, const std::shared_ptr<detail::Allocation>& memory,
              bool is_written) {
  if (memory->is_watched.load(std::memory_order_relaxed))
    tell_watchers(*memory, stream, is_written);
  if (detail::RecordingState* recording = recording_for(stream.device))
    return recording->keep(memory, is_written);
  if ((memory->users.load(std::memory_order_acquire) & stream.bit) != 0) return;
  stream.order_after(memory->earlier);
  memory->users |= stream.bit;
}

void refuse_while_recording(const detail::DeviceState& device, detail::SourceLocation here) {
  if (recording_for(device) == nullptr) return;
  ir::fail(here,
           "this call waits for {}, which cannot be recorded; make it outside record, or give it a "
           "destination if it takes one",
           device.name);
}

}  // namespace knap::runtime
