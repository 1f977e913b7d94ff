#include "runtime/streams/streams.hpp"

#include "platform/float_environment.hpp"
#include "runtime/devices/device_state.hpp"

namespace knap::detail {

StreamState::StreamState(DeviceState& owner, runtime::Streams& all, int number)
    : device(owner),
      bit(runtime::StreamSet{1} << number),
      queue(owner.driver->make_queue()),
      log(*owner.driver, *queue),
      timeline(*queue, owner.name, number),
      all_(all) {}

void StreamState::synchronize() {
  const uint64_t now = all_.pending_on(bit).time;
  queue->synchronize();
  synchronized_at = now;
}

void StreamState::wait(SourceLocation here) {
  device.at(here, [&](runtime::Driver&) {
    const std::optional<Error> fault = log.drain();
    synchronize();
    timeline.flush();
    queue->report_fault();
    if (fault) throw Error(*fault);
  });
}

// An event for each freed block would slow every program, so events are recorded only when needed.
void StreamState::order_after(runtime::PendingWork pending) {
  pending.streams &= ~bit;
  all_.each(all_.busy_with(pending),
            [&](StreamState& other) { queue->wait_event(*other.queue->record_event(false)); });
}

}  // namespace knap::detail

namespace knap::runtime {

using detail::StreamState;

Streams::Streams(detail::DeviceState& device) : device_(device) {
  states_[0] = std::make_unique<StreamState>(device, *this, 0);
}

// Prefers a state that last wrapped the same native stream. A state's work stays in order, so two
// native streams that took turns with one state would wait for each other.
int Streams::free_number_for(void* borrowed) const {
  const StreamSet held = held_;
  for (int number = 0; number < max_streams; ++number) {
    const bool suits = states_[number] == nullptr || borrowers_[number].stream == borrowed;
    if ((held >> number & 1) == 0 && suits) return number;
  }
  return std::countr_one(held);
}

std::shared_ptr<StreamState> Streams::take(void* borrowed) {
  const std::lock_guard lock(mutex_);
  for (const Borrower& each : borrowers_) {
    if (borrowed == nullptr || each.stream != borrowed) continue;
    if (auto shared = each.holders.lock()) return shared;
  }
  const platform::DefaultFloatEnvironment defaults;
  const int number = free_number_for(borrowed);
  if (number == max_streams) return nullptr;
  std::unique_ptr<StreamState>& state = states_[number];
  if (state == nullptr) state = std::make_unique<StreamState>(device_, *this, number);
  made_ |= state->bit;
  state->queue->borrow(borrowed);
  state->is_borrowed = borrowed != nullptr;
  held_ |= state->bit;
  std::shared_ptr<StreamState> taken(state.get(),
                                     [this](StreamState* dropped) { give_back(*dropped); });
  borrowers_[number] = {borrowed, taken};
  return taken;
}

std::shared_ptr<StreamState> Streams::share(StreamState& stream) {
  if (&stream == &main()) return {std::shared_ptr<void>(), &stream};
  const std::lock_guard lock(mutex_);
  return borrowers_[std::countr_zero(stream.bit)].holders.lock();
}

void Streams::give_back(StreamState& state) noexcept {
  try {
    state.queue->borrow(nullptr);
  } catch (const SystemError&) {  // NOLINT(bugprone-empty-catch): the next wait reports it
  }
  held_ &= ~state.bit;
}

StreamSet Streams::busy_with(PendingWork pending) const {
  StreamSet busy = 0;
  each(pending.streams, [&](const StreamState& stream) {
    if (stream.synchronized_at < pending.time) busy |= stream.bit;
  });
  return busy;
}

void Streams::wait_for(PendingWork pending) const noexcept {
  try {
    each(busy_with(pending), [](StreamState& stream) { stream.synchronize(); });
  } catch (const SystemError&) {
    return;  // the next wait reports the error
  }
}

}  // namespace knap::runtime
