// The public streams and events.
#include "knap/stream.hpp"

#include "knap/detail/how.hpp"
#include "runtime/command.hpp"

namespace knap {

Stream Device::main_stream() const {
  return Stream({std::shared_ptr<void>(), &state_->streams.main()});
}

Stream Device::stream(Here here) const { return Stream(state_->take_stream(nullptr, here)); }

detail::How::How(Math mode, const Stream& on, Here here)
    : Here(here), math(mode), stream(&on.knap_state()) {}

Device Stream::device() const { return Device(state_->device); }

void Stream::synchronize(Here here) const {
  runtime::refuse_while_recording(state_->device, here);
  state_->wait(here);
  state_->device.owners.drop_finished();
}

// A recording keeps the order of the calls, so inside one an event has nothing to do.
Event Stream::event(Here here) const {
  if (runtime::recording_for(state_->device) != nullptr) return {};
  return {state_->device,
          state_->device.at(here, [&](runtime::Driver&) { return state_->queue->mark(false); })};
}

void Stream::wait_for(const Event& event, Here here) const {
  if (event.device_ != &state_->device || runtime::recording_for(state_->device) != nullptr)
    return event.wait(here);
  state_->device.at(here, [&](runtime::Driver&) { state_->queue->await(*event.marker_); });
}

bool Event::is_done(detail::Here here) const {
  return device_ == nullptr ||
         device_->at(here, [&](runtime::Driver&) { return marker_->is_reached(); });
}

void Event::wait(detail::Here here) const {
  if (device_ != nullptr) device_->at(here, [&](runtime::Driver&) { marker_->wait(); });
}

}  // namespace knap
