#pragma once

#include "knap/device.hpp"

namespace knap {
namespace runtime {
class QueueEvent;
}

namespace detail {

class RecordingState;

void upload_later(StreamState& stream, const PinnedSlice& from, const UntypedSpan& to,
                  const Layout& layout, SourceLocation here);
void download_later(StreamState& stream, const UntypedSpan& from, const PinnedSlice& to,
                    const Layout& layout, SourceLocation here);
void copy_span(StreamState& stream, const UntypedSpan& from, const UntypedSpan& to,
               const Layout& layout, SourceLocation here);

}  // namespace detail

/// A point in a stream's work. A default one is done.
class Event {
 public:
  Event() = default;

  /// Whether the work before it has finished.
  bool is_done(detail::SourceLocation here = detail::SourceLocation::current()) const;
  /// Waits until it has.
  void wait(detail::SourceLocation here = detail::SourceLocation::current()) const;

 private:
  friend class Stream;
  Event(detail::DeviceState& device, std::shared_ptr<runtime::QueueEvent> event)
      : device_(&device), event_(std::move(event)) {}

  detail::DeviceState* device_ = nullptr;
  std::shared_ptr<runtime::QueueEvent> event_;
};

/// A queue of work that runs in order, and beside other streams' work. An array call takes one as
/// its last argument. Copies are the same stream, and its work goes on when the last has gone.
class Stream {
  using SourceLocation = detail::SourceLocation;

 public:
  // No move: a stream that has been moved from stays usable.
  Stream(const Stream&) = default;
  Stream& operator=(const Stream&) = default;
  ~Stream() = default;

  /// The device that it belongs to.
  Device device() const;

  /// As `Device::launch`.
  template <class Signature, class... Given>
  void launch(const Kernel<Signature>& kernel, const detail::Shape& shape,
              const Given&... given) const {
    detail::launch_typed({device().knap_state(), state_.get()}, kernel, shape, given...);
  }

  /// These two do not wait, so the pinned array must be left alone until the copy is done.
  template <class T, int Rank>
  void upload(const Pinned<T>& from, const Span<T, Rank>& to,
              SourceLocation here = SourceLocation::current()) const {
    detail::upload_later(*state_, from.knap_slice(), to.knap_span(), detail::layout_of<T>(), here);
  }
  template <class T, int Rank>
  void download(const Span<T, Rank>& from, const Pinned<std::remove_const_t<T>>& to,
                SourceLocation here = SourceLocation::current()) const {
    detail::download_later(*state_, from.knap_span(), to.knap_slice(),
                           detail::layout_of<std::remove_const_t<T>>(), here);
  }

  /// Copies as many elements in row-major order. One span may be on another device; then it waits.
  template <class From, int FromRank, class T, int Rank>
    requires std::same_as<std::remove_const_t<From>, T>
  void copy(const Span<From, FromRank>& from, const Span<T, Rank>& to,
            SourceLocation here = SourceLocation::current()) const {
    detail::copy_span(*state_, from.knap_span(), to.knap_span(), detail::layout_of<T>(), here);
  }

  /// It is done when the work queued so far is.
  Event event(SourceLocation here = SourceLocation::current()) const;
  /// Later work waits for the event. If that is another device's, the host does.
  void wait_for(const Event& event, SourceLocation here = SourceLocation::current()) const;
  /// Waits for this stream's work, and throws if any of it failed.
  void synchronize(SourceLocation here = SourceLocation::current()) const;

  explicit Stream(std::shared_ptr<detail::StreamState> state) : state_(std::move(state)) {}
  detail::StreamState& knap_state() const { return *state_; }

 private:
  std::shared_ptr<detail::StreamState> state_;
};

/// Work that `Device::record` captured, with its arguments. It keeps their buffers alive.
class Recording {
 public:
  // No move: a recording that has been moved from stays usable.
  Recording(const Recording&) = default;
  Recording& operator=(const Recording&) = default;
  ~Recording() = default;

  /// Queues all of it, after any earlier replay.
  void replay(detail::SourceLocation here = detail::SourceLocation::current()) const;
  void replay(const Stream& stream,
              detail::SourceLocation here = detail::SourceLocation::current()) const;

  explicit Recording(std::shared_ptr<detail::RecordingState> state) : state_(std::move(state)) {}

 private:
  std::shared_ptr<detail::RecordingState> state_;
};

}  // namespace knap
