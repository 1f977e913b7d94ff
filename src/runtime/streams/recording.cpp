#include "runtime/streams/recording.hpp"

#include "knap/stream.hpp"
#include "runtime/memory/memory.hpp"

namespace knap {
namespace {

thread_local detail::RecordingState* being_recorded = nullptr;
std::atomic<uint64_t> recordings = 0;

void refuse_replay_in_tape(const detail::DeviceState& device, detail::SourceLocation here) {
  if (runtime::observer_for(device) != nullptr)
    ir::fail(
        here,
        "a tape cannot see into a replay; make the calls themselves, and record the whole tape");
}

}  // namespace

detail::RecordingState* runtime::recording_for(const detail::DeviceState& device) {
  return being_recorded != nullptr && &being_recorded->device == &device ? being_recorded : nullptr;
}

runtime::RecordingPause::RecordingPause(const detail::UntypedSpan& span) {
  detail::RecordingState* recording = being_recorded;
  if (recording == nullptr || recording->purpose != detail::RecordingState::Purpose::tuning ||
      span.size() == 0 || !recording->is_new(span.memory) ||
      recording->memory.contains(span.memory))
    return;
  std::erase_if(recording->new_by_size_,
                [&](const auto& each) { return each.second.lock() == span.memory; });
  paused_ = std::exchange(being_recorded, nullptr);
}

runtime::RecordingPause::RecordingPause() : paused_(std::exchange(being_recorded, nullptr)) {}

runtime::RecordingPause::~RecordingPause() {
  if (paused_ != nullptr) being_recorded = paused_;
}

namespace detail {

RecordingState::RecordingState(DeviceState& owner, Purpose why,
                               const std::function<void()>& queue_work, SourceLocation here)
    : device(owner), purpose(why), serial(++recordings) {
  if (being_recorded != nullptr)
    ir::fail(here,
             "this thread is already recording; make this recording first, and replay it there");
  if (runtime::observer_for(device) != nullptr)
    ir::fail(here,
             "a tape's work cannot record or tune; tune before the tape, or make the tape inside "
             "the recording");
  const auto stop = [](RecordingState*) { being_recorded = nullptr; };
  const std::unique_ptr<RecordingState, decltype(stop)> until_the_end(being_recorded = this);
  queue_work();
}

void RecordingState::add(runtime::Command command) {
  if (command.kernel != nullptr) {
    command.kernel = &kernels_.emplace_back(*command.kernel);
    command.words = words_.emplace_back(command.words.begin(), command.words.end());
  }
  if (command.read != nullptr) {
    // Only `memory` owns the allocation, because `reusable_block` counts the references.
    runtime::Read read = *command.read;
    keep(read.span.memory, false);
    read.span.memory = {std::shared_ptr<void>(), read.span.memory.get()};
    command.read = std::make_shared<runtime::Read>(std::move(read));
  }
  commands.push_back(std::move(command));
}

void RecordingState::note_new(const std::shared_ptr<Allocation>& allocation) {
  new_by_size_.emplace(allocation->bytes, allocation);
}

bool RecordingState::is_new(const std::shared_ptr<Allocation>& allocation) const {
  const auto [first, end] = new_by_size_.equal_range(allocation->bytes);
  return std::any_of(first, end,
                     [&](const auto& each) { return each.second.lock() == allocation; });
}

// The commands run in order, so a later command can reuse what an earlier one has finished with.
std::shared_ptr<Allocation> RecordingState::reusable_block(int64_t bytes) const {
  for (auto each = new_by_size_.lower_bound(bytes);
       each != new_by_size_.end() && each->first / 2 <= bytes; ++each) {
    if (each->second.use_count() != 1) continue;
    if (auto allocation = each->second.lock(); memory.contains(allocation)) return allocation;
  }
  return nullptr;
}

// Each launch that prints gets its own number in the log, which a graph could not give it.
void RecordingState::prepare() {
  const auto prints = [](const runtime::Command& each) {
    return each.uses_log() && each.kernel->module->any_operation(
                                  [](const ir::Op& op) { return op.code == ir::Opcode::print; });
  };
  if (commands.empty() || std::ranges::any_of(commands, prints)) return;
  for (const runtime::Command& each : commands) {
    if (!each.uses_log()) continue;
    device.streams.main().log.bind(*each.kernel->module, each.words);
    if (std::ranges::count(logged_, each.kernel->module) == 0)
      logged_.push_back(each.kernel->module);
  }
  prepared_ = device.driver->prepare([&](runtime::Queue& queue) {
    for (const runtime::Command& each : commands) each.issue(queue);
  });
}

bool RecordingState::can_run_prepared(const StreamState& stream) const {
  const bool has_its_log = logged_.empty() || &stream == &device.streams.main();
  return prepared_ != nullptr && runtime::recording_for(device) == nullptr && has_its_log;
}

void RecordingState::in_turn(StreamState& stream, const std::function<void()>& submit) {
  const std::lock_guard lock(mutex_);
  for (const auto& [allocation, is_written] : memory)
    runtime::note_use(stream, allocation, is_written);
  const bool is_recorded = runtime::recording_for(device) != nullptr;
  // Two replays share their scratch memory, so they must not overlap.
  if (!is_recorded) stream.order_after(last_replay_);
  submit();
  if (!is_recorded) last_replay_ = device.streams.pending_on(stream.bit);
}

void RecordingState::run_prepared(StreamState& stream, const std::function<void()>& run) {
  for (const runtime::Command& each : commands) {
    if (each.pinned != nullptr) each.pinned->users |= stream.bit;
  }
  stream.timeline.measure("replay", 0, [&] { stream.log.replay(logged_, run); });
}

void RecordingState::replay(StreamState& stream) {
  in_turn(stream, [&] {
    if (can_run_prepared(stream))
      return run_prepared(stream, [&] { prepared_->run(*stream.queue); });
    for (const runtime::Command& each : commands) runtime::submit(stream, each);
  });
}

// A fault ends the loop, since the flag may then never be cleared.
bool RecordingState::loop_on_device(StreamState& stream, runtime::Address flag) {
  if (!can_run_prepared(stream)) return false;
  const runtime::Address faults = logged_.empty() ? 0 : stream.log.faults();
  bool is_queued = false;
  in_turn(stream, [&] {
    run_prepared(stream, [&] { is_queued = prepared_->run_while(*stream.queue, flag, faults); });
  });
  return is_queued;
}

}  // namespace detail

Recording Device::record(const std::function<void()>& queue_work, detail::Caller here) const {
  auto state = std::make_shared<detail::RecordingState>(
      *state_, detail::RecordingState::Purpose::replay, queue_work, here);
  state_->at(here, [&](runtime::Driver&) { state->prepare(); });
  return Recording(std::move(state));
}

void Recording::replay(detail::Caller here) const {
  replay(Device(state_->device).main_stream(), here);
}

void Recording::replay(const Stream& stream, detail::Caller here) const {
  refuse_replay_in_tape(state_->device, here);
  detail::StreamState& chosen = state_->device.own_stream(&stream.knap_state(), here);
  state_->device.at(here, [&](runtime::Driver&) { state_->replay(chosen); });
}

void Recording::replay_while(const Span<const int>& flag, detail::Caller here) const {
  replay_while(flag, Device(state_->device).main_stream(), here);
}

void Recording::replay_while(const Span<const int>& flag, const Stream& stream,
                             detail::Caller here) const {
  refuse_replay_in_tape(state_->device, here);
  if (flag.size() != 1)
    ir::fail(here, "the flag of replay_while has {} elements, and not 1", flag.size());
  const auto used = state_->memory.find(flag.knap_span().memory);
  if (used == state_->memory.end() || !used->second)
    ir::fail(here, "the recorded work never writes this flag, so the replays could not end");
  detail::StreamState& chosen = state_->device.own_stream(&stream.knap_state(), here);
  if (state_->device.at(here, [&](runtime::Driver&) {
        return state_->loop_on_device(chosen, detail::address_of(flag.knap_span()));
      }))
    return;
  while (flag.read({0, here}) != 0) replay(stream, here);
}

}  // namespace knap
