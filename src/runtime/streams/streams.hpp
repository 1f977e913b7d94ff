// A device's streams, and the tracking that keeps one stream from using memory that another has not
// finished with.
#pragma once

#include <array>
#include <atomic>
#include <mutex>

#include "runtime/diagnostics/log.hpp"
#include "runtime/diagnostics/profile.hpp"

namespace knap::runtime {

/// A bit for each stream, by its number.
using StreamSet = uint64_t;

inline constexpr StreamSet all_streams = UINT64_MAX;

/// The work that was submitted to these streams before `time`, on the device's logical clock.
struct PendingWork {
  StreamSet streams = 0;
  uint64_t time = 0;
};

class Streams;

}  // namespace knap::runtime

namespace knap::detail {

class DeviceState;

/// Stream states are pooled and never destroyed. A new `Stream` reuses one, with its pending work.
class StreamState {
 public:
  StreamState(DeviceState& owner, runtime::Streams& all, int number);

  /// Waits for the work, writes what it printed, and throws its first fault.
  void wait(SourceLocation here);
  /// Waits for the work, and reports nothing.
  void synchronize();
  /// Makes this stream's later work wait for `pending`.
  void order_after(runtime::PendingWork pending);

  DeviceState& device;
  const runtime::StreamSet bit;
  const std::unique_ptr<runtime::Queue> queue;
  runtime::Log log;
  runtime::Timeline timeline;
  /// All work that was submitted before this logical time is done.
  std::atomic<uint64_t> synchronized_at = 0;
  /// Whether the stream wraps a native stream at present.
  std::atomic<bool> is_borrowed = false;

  /// For `epoch_words`.
  struct {
    std::mutex mutex;
    UntypedSpan words;
    uint32_t latest = 0;
  } epochs;

 private:
  runtime::Streams& all_;
};

}  // namespace knap::detail

namespace knap::runtime {

class Streams {
 public:
  static constexpr int max_streams = 64;

  explicit Streams(detail::DeviceState& device);

  detail::StreamState& main() const { return *states_[0]; }
  /// Another hold on a stream that is held.
  std::shared_ptr<detail::StreamState> share(detail::StreamState& stream);
  detail::StreamState& first_of(StreamSet chosen) const {
    return *states_[std::countr_zero(chosen)];
  }
  int count() const { return std::popcount(made_.load()); }
  /// Returns a stream that is not in use, or null if there is none. If `borrowed` is set, the
  /// stream wraps that native stream until it is released, and all who ask for `borrowed` meanwhile
  /// share it.
  std::shared_ptr<detail::StreamState> take(void* borrowed);

  PendingWork pending_on(StreamSet streams) { return {streams, ++clock_}; }
  /// The streams of `pending` that may not have finished that work.
  StreamSet busy_with(PendingWork pending) const;
  /// Waits for the pending work, unless the device is lost.
  void wait_for(PendingWork pending) const noexcept;

  template <class Visit>
  void each(StreamSet chosen, Visit visit) const {
    for (chosen &= made_.load(); chosen != 0; chosen &= chosen - 1) visit(first_of(chosen));
  }

 private:
  struct Borrower {
    void* stream = nullptr;
    std::weak_ptr<detail::StreamState> holders;
  };

  int free_number_for(void* borrowed) const;
  void give_back(detail::StreamState& state) noexcept;

  detail::DeviceState& device_;
  /// The native stream that each state last wrapped.
  std::array<Borrower, max_streams> borrowers_;
  std::array<std::unique_ptr<detail::StreamState>, max_streams> states_;
  std::atomic<StreamSet> made_ = 1;
  std::atomic<StreamSet> held_ = 1;
  std::atomic<uint64_t> clock_ = 0;
  std::mutex mutex_;
};

}  // namespace knap::runtime
