// How a tape sees the work that its thread queues.
#pragma once

#include "knap/device.hpp"

namespace knap::runtime {

/// A view, or else one scalar.
struct LaunchArgument {
  const detail::Layout* layout = nullptr;
  detail::UntypedSpan span = {};
  bool is_writable = false;
  uint64_t word = 0;
};

/// A launch that can be made again.
struct Launch {
  std::shared_ptr<detail::KernelState> kernel;
  detail::Shape shape;
  std::vector<LaunchArgument> arguments;
};

/// Queues the launch, unseen by any observer. A view with no memory is one that the kernel never
/// touches.
void run(detail::StreamRef where, const Launch& launch);

class Observer {
 public:
  using Work = std::function<void()>;

  explicit Observer(detail::DeviceState& observed) : device(observed) {}
  Observer(const Observer&) = delete;
  Observer& operator=(const Observer&) = delete;
  virtual ~Observer() = default;

  virtual void allocated(const detail::UntypedSpan& span) = 0;
  // These do the work in place of the runtime.
  virtual void launch(detail::StreamRef where, Launch launch) = 0;
  virtual void clear(detail::StreamRef where, const detail::UntypedSpan& span,
                     detail::SourceLocation here) = 0;
  virtual void copy(detail::StreamRef where, const detail::UntypedSpan& from,
                    const detail::UntypedSpan& to, const detail::Layout& layout,
                    detail::SourceLocation here) = 0;
  /// `fill` gives the span elements from outside the device.
  virtual void receive(detail::StreamRef where, const detail::UntypedSpan& to,
                       const detail::Layout& layout, const Work& fill,
                       detail::SourceLocation here) = 0;

  /// The elements are about to leave the device.
  virtual void send(const detail::UntypedSpan& from, const detail::Layout& layout,
                    detail::SourceLocation here) = 0;
  /// Another library is about to get the memory.
  virtual void lend(detail::StreamRef where, const detail::UntypedSpan& span, bool is_writable,
                    detail::SourceLocation here) = 0;

  detail::DeviceState& device;
  /// Whether the work that is being queued may be made again.
  bool repeats_work = false;
};

/// This thread's observer, or null.
Observer* current_observer();
inline Observer* observer_for(const detail::DeviceState& device) {
  Observer* observer = current_observer();
  return observer != nullptr && &observer->device == &device ? observer : nullptr;
}

/// Sets this thread's observer while it exists. With null, nothing is observed.
class ObserverScope {
 public:
  explicit ObserverScope(Observer* observer);
  ObserverScope(const ObserverScope&) = delete;
  ObserverScope& operator=(const ObserverScope&) = delete;
  ~ObserverScope();

 private:
  Observer* outer_;
};

/// Is told of each use of an allocation, on any thread, before the work is queued.
using Watcher = std::function<void(detail::StreamState& stream, bool is_written)>;

/// The watcher is called for as long as the caller keeps it.
void watch(detail::Allocation& memory, const std::shared_ptr<Watcher>& watcher);
void tell_watchers(detail::Allocation& memory, detail::StreamState& stream, bool is_written);

}  // namespace knap::runtime
