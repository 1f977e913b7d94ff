// The public streams and events.
#include "knap/stream.hpp"

#include "knap/detail/call_options.hpp"
#include "runtime/streams/command.hpp"

namespace knap {

Stream Device::main_stream() const { return Stream(state_->streams.share(state_->main_stream())); }

Stream Device::stream(detail::Caller here) const {
  return Stream(state_->take_stream(nullptr, here));
}

detail::CallOptions::CallOptions(Math mode, const Stream& on, Caller here)
    : SourceLocation(here), math(mode), stream(&on.knap_state()) {}

Device Stream::device() const { return Device(state_->device); }

void Stream::synchronize(detail::Caller here) const {
  runtime::refuse_while_recording(state_->device, here);
  state_->wait(here);
  state_->device.deferred_releases.drop_finished();
}

// A recording keeps the order of the calls, so inside one an event has nothing to do.
Event Stream::event(detail::Caller here) const {
  if (runtime::recording_for(state_->device) != nullptr) return {};
  return {state_->device, state_->device.at(here, [&](runtime::Driver&) {
            return state_->queue->record_event(false);
          })};
}

void Stream::wait_for(const Event& event, detail::Caller here) const {
  if (event.device_ != &state_->device || runtime::recording_for(state_->device) != nullptr)
    return event.wait(here);
  state_->device.at(here, [&](runtime::Driver&) { state_->queue->wait_event(*event.event_); });
}

bool Event::is_done(detail::Caller here) const {
  return device_ == nullptr ||
         device_->at(here, [&](runtime::Driver&) { return event_->is_reached(); });
}

void Event::wait(detail::Caller here) const {
  if (device_ != nullptr) device_->at(here, [&](runtime::Driver&) { event_->wait(); });
}

}  // namespace knap
