// An open device.
#include "runtime/streams/command.hpp"

namespace knap {

const std::string& Device::name() const { return state_->name; }
const std::string& Device::description() const { return state_->driver->description; }
const Target& Device::target() const { return state_->driver->target; }
int64_t Device::memory_used() const { return state_->pool.used_bytes(); }

void Device::synchronize(detail::Caller here) const {
  runtime::refuse_while_recording(*state_, here);
  state_->wait(runtime::all_streams, here);
  state_->deferred_releases.drop_finished();
}

std::chrono::duration<double, std::milli> Device::time(const std::function<void()>& queue_work,
                                                       detail::Caller here) const {
  runtime::refuse_while_recording(*state_, here);
  runtime::Queue& queue = *state_->main_stream().queue;
  const double milliseconds = state_->at(here, [&](runtime::Driver&) {
    queue.hold(1);
    const auto let_go = [](runtime::Queue* held) { held->hold(-1); };
    const std::unique_ptr<runtime::Queue, decltype(let_go)> until_the_end(&queue);
    const auto start = queue.record_event(true);
    queue_work();
    const auto stop = queue.record_event(true);
    stop->wait();
    return stop->milliseconds_since(*start);
  });
  state_->wait(state_->main_stream().bit, here);
  return std::chrono::duration<double, std::milli>(milliseconds);
}

}  // namespace knap
