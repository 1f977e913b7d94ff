#include "runtime/streams.hpp"

#include "runtime/device_state.hpp"

namespace knap::detail {

StreamState::StreamState(DeviceState& owner, runtime::Streams& all, int number)
    : device(owner),
      bit(runtime::StreamSet{1} << number),
      queue(owner.driver->make_queue()),
      log(*owner.driver, *queue),
      timeline(*queue, owner.name, number),
      all_(all) {}

void StreamState::settle() {
  const uint64_t now = all_.backlog_of(bit).time;
  queue->synchronize();
  settled_at = now;
}

void StreamState::wait(Here here) {
  device.at(here, [&](runtime::Driver&) {
    const std::optional<Error> fault = log.drain();
    settle();
    timeline.flush();
    queue->report_fault();
    if (fault) throw Error(*fault);
  });
}

// A marker for each freed block would cost every program time, so one is placed only when needed.
void StreamState::follow(runtime::Backlog backlog) {
  backlog.streams &= ~bit;
  all_.each(all_.busy_with(backlog),
            [&](StreamState& other) { queue->await(*other.queue->mark(false)); });
}

}  // namespace knap::detail

namespace knap::runtime {

using detail::StreamState;

Streams::Streams(detail::DeviceState& device) : device_(device) {
  states_[0] = std::make_unique<StreamState>(device, *this, 0);
}

std::shared_ptr<StreamState> Streams::take() {
  const std::lock_guard lock(mutex_);
  const int number = std::countr_one(held_.load());
  if (number == most) return nullptr;
  std::unique_ptr<StreamState>& state = states_[number];
  if (state == nullptr) state = std::make_unique<StreamState>(device_, *this, number);
  made_ |= state->bit;
  held_ |= state->bit;
  return {state.get(), [this](const StreamState* dropped) { held_ &= ~dropped->bit; }};
}

StreamSet Streams::busy_with(Backlog backlog) const {
  StreamSet busy = 0;
  each(backlog.streams, [&](const StreamState& stream) {
    if (stream.settled_at < backlog.time) busy |= stream.bit;
  });
  return busy;
}

void Streams::outlast(Backlog backlog) const noexcept {
  try {
    each(busy_with(backlog), [](StreamState& stream) { stream.settle(); });
  } catch (const DriverError&) {
    return;  // the next wait reports it
  }
}

}  // namespace knap::runtime
