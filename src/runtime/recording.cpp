#include "runtime/recording.hpp"

#include "knap/stream.hpp"

namespace knap {
namespace {

thread_local detail::RecordingState* being_recorded = nullptr;

}  // namespace

detail::RecordingState* runtime::recording_for(const detail::DeviceState& device) {
  return being_recorded != nullptr && &being_recorded->device == &device ? being_recorded : nullptr;
}

namespace detail {

RecordingState::RecordingState(DeviceState& owner, const std::function<void()>& queue_work,
                               Here here)
    : device(owner) {
  if (being_recorded != nullptr)
    ir::fail(here,
             "this thread is already recording; make this recording first, and replay it there");
  const auto stop = [](RecordingState*) { being_recorded = nullptr; };
  const std::unique_ptr<RecordingState, decltype(stop)> until_the_end(being_recorded = this);
  queue_work();
}

void RecordingState::add(runtime::Command command) {
  if (command.kernel != nullptr) {
    command.kernel = &kernels_.emplace_back(*command.kernel);
    command.words = words_.emplace_back(command.words.begin(), command.words.end());
  }
  commands.push_back(std::move(command));
}

// Each launch that prints gets its own number in the log, which a graph could not give it.
void RecordingState::prepare() {
  if (commands.empty() || std::ranges::any_of(commands, &runtime::Command::uses_log)) return;
  prepared_ = device.driver->prepare([&](runtime::Queue& queue) {
    for (const runtime::Command& each : commands) each.issue(queue);
  });
}

void RecordingState::replay(StreamState& stream) {
  const std::lock_guard lock(mutex_);
  for (const auto& [allocation, is_written] : memory)
    runtime::note_use(stream, allocation, is_written);
  const bool is_recorded = runtime::recording_for(device) != nullptr;
  if (!is_recorded) stream.follow(last_replay_);  // the two would share their scratch memory
  if (prepared_ == nullptr || is_recorded) {
    for (const runtime::Command& each : commands) runtime::submit(stream, each);
  } else {
    for (const runtime::Command& each : commands) {
      if (each.pinned != nullptr) each.pinned->users |= stream.bit;
    }
    stream.timeline.measure("replay", 0, [&] { prepared_->run(*stream.queue); });
  }
  if (!is_recorded) last_replay_ = device.streams.backlog_of(stream.bit);
}

}  // namespace detail

Recording Device::record(const std::function<void()>& queue_work, Here here) const {
  auto state = std::make_shared<detail::RecordingState>(*state_, queue_work, here);
  state_->at(here, [&](runtime::Driver&) { state->prepare(); });
  return Recording(std::move(state));
}

void Recording::replay(detail::Here here) const {
  replay(Device(state_->device).main_stream(), here);
}

void Recording::replay(const Stream& stream, detail::Here here) const {
  detail::StreamState& chosen = state_->device.own_stream(&stream.knap_state(), here);
  state_->device.at(here, [&](runtime::Driver&) { state_->replay(chosen); });
}

}  // namespace knap
