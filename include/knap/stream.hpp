// Streams of asynchronous work, events that order them, and recordings that replay work.
#pragma once

#include "knap/detail/stream.hpp"
#include "knap/device.hpp"

namespace knap {

/// A point in a stream's work, from `Stream::event`. The members throw only for a failure of the
/// driver. Reports from kernels, such as a failed `assert_`, are left for `synchronize` or a
/// download.
class Event {
 public:
  /// An event that is already done.
  Event() = default;

  /// Whether all work before the event has finished. Does not wait.
  bool is_done(detail::Caller here = {}) const;
  /// Waits until all work before the event has finished.
  void wait(detail::Caller here = {}) const;

 private:
  friend class Stream;
  Event(detail::DeviceState& device, std::shared_ptr<runtime::QueueEvent> event)
      : device_(&device), event_(std::move(event)) {}

  detail::DeviceState* device_ = nullptr;
  std::shared_ptr<runtime::QueueEvent> event_;
};

/// A queue of work that runs in order, and may overlap other streams' work. `Device::stream` makes
/// one, and an array call takes one as its last argument. Queued work continues after the last copy
/// of the `Stream` is destroyed.
///
/// A member waits only if its comment says so. Except for `copy`, a member throws if it is given
/// memory of another device.
class Stream {
 public:
  /// Copies refer to the same stream. A move is a copy, so a moved-from stream stays usable.
  Stream(const Stream&) = default;
  Stream& operator=(const Stream&) = default;
  ~Stream() = default;

  /// The device that the stream belongs to.
  Device device() const;

  /// Like `Device::launch`, on this stream.
  template <class Signature, class... Given>
  void launch(const Kernel<Signature>& kernel, const detail::Shape& shape,
              const Given&... given) const {
    detail::launch_typed({device().knap_state(), state_.get()}, kernel, shape, given...);
  }

  /// Queues a copy from the host. Do not change `from` until the copy has finished. Throws if the
  /// sizes differ.
  template <class T, int Rank>
  void upload(const Pinned<T>& from, const Span<T, Rank>& to, detail::Caller here = {}) const {
    detail::upload_later(*state_, from.knap_slice(), to.knap_span(), detail::layout_of<T>(), here);
  }
  /// Queues a copy to the host. Do not access `to` until the copy has finished. Throws if the sizes
  /// differ.
  template <class T, int Rank>
  void download(const Span<T, Rank>& from, const Pinned<std::remove_const_t<T>>& to,
                detail::Caller here = {}) const {
    detail::download_later(*state_, from.knap_span(), to.knap_slice(),
                           detail::layout_of<std::remove_const_t<T>>(), here);
  }

  /// Queues a copy in row-major order, between spans that may overlap. If one span is on another
  /// device, the copy goes through the host and waits. Throws if the sizes differ, or if neither
  /// span is on this device.
  template <class From, int FromRank, class T, int Rank>
    requires std::same_as<std::remove_const_t<From>, T>
  void copy(const Span<From, FromRank>& from, const Span<T, Rank>& to,
            detail::Caller here = {}) const {
    detail::copy_span(*state_, from.knap_span(), to.knap_span(), detail::layout_of<T>(), here);
  }

  /// An event that is done when the work queued so far has finished.
  Event event(detail::Caller here = {}) const;
  /// Makes this stream's later work wait for `event`. If the event is from another device, the host
  /// waits instead.
  void wait_for(const Event& event, detail::Caller here = {}) const;
  /// Waits for this stream's work. Throws if any of that work failed, or during `Device::record`.
  void synchronize(detail::Caller here = {}) const;

  // For knap's own use.
  explicit Stream(std::shared_ptr<detail::StreamState> state) : state_(std::move(state)) {}
  detail::StreamState& knap_state() const { return *state_; }

 private:
  std::shared_ptr<detail::StreamState> state_;
};

/// Work that `Device::record` captured. Scalar arguments keep their recorded values, while buffers
/// are read again at each replay. A recording keeps its buffers alive.
class Recording {
 public:
  /// Copies refer to the same recording. A move is a copy, so a moved-from recording stays usable.
  Recording(const Recording&) = default;
  Recording& operator=(const Recording&) = default;
  ~Recording() = default;

  /// Queues the recorded work on the main stream, after any earlier replay of it. Does not wait.
  void replay(detail::Caller here = {}) const;
  /// The same on `stream`. Throws if the stream belongs to another device.
  void replay(const Stream& stream, detail::Caller here = {}) const;

  /// Replays for as long as `flag[0]` is not zero, which is tested before each replay. Unless the
  /// device is CUDA's, this waits for each replay. A fault ends the replays. Throws unless `flag`
  /// is one element that the recorded work writes, and during `Device::record`.
  void replay_while(const Span<const int>& flag, detail::Caller here = {}) const;
  void replay_while(const Span<const int>& flag, const Stream& stream,
                    detail::Caller here = {}) const;

  // For knap's own use.
  explicit Recording(std::shared_ptr<detail::RecordingState> state) : state_(std::move(state)) {}

 private:
  std::shared_ptr<detail::RecordingState> state_;
};

}  // namespace knap
