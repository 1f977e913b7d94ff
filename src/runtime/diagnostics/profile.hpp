// Profiling. With KNAP_PROFILE set, knap writes a file of trace events in the JSON format that
// Perfetto and Chrome open.
#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "runtime/queue.hpp"

namespace knap::runtime {

/// Opens the trace file on the first call, and throws a `SystemError` if that fails.
bool is_profiling();

/// Records a slice on the calling thread's track that covers this object's lifetime.
class ProfileScope {
 public:
  ProfileScope(std::string_view doing, std::string_view subject);
  ProfileScope(const ProfileScope&) = delete;
  ProfileScope& operator=(const ProfileScope&) = delete;
  ~ProfileScope();

 private:
  std::string name_;
  double start_ = 0;
};

/// A stream's track in the trace, timed by the device's own clock.
class Timeline {
 public:
  Timeline(Queue& queue, std::string device, int stream)
      : queue_(queue), device_(std::move(device)), stream_(stream) {}

  template <class Work>
  void measure(std::string_view name, int64_t bytes, const Work& queue_work) {
    if (!is_on_) return queue_work();
    const std::lock_guard lock(mutex_);
    std::shared_ptr<QueueEvent> start = begin();
    queue_work();
    pending_.push_back({std::string(name), bytes, std::move(start), queue_.record_event(true)});
  }

  /// Waits for the measured work, and writes its slices.
  void flush();

 private:
  struct Slice {
    std::string name;
    int64_t bytes;
    std::shared_ptr<QueueEvent> start;
    std::shared_ptr<QueueEvent> end;
  };

  std::shared_ptr<QueueEvent> begin();

  Queue& queue_;
  std::string device_;
  int stream_;
  int track_ = 0;
  bool is_on_ = is_profiling();
  std::recursive_mutex mutex_;
  std::vector<Slice> pending_;
  /// A reference event, and the host's time when the event was reached.
  std::shared_ptr<QueueEvent> origin_;
  double origin_time_ = 0;
  double latest_end_ = 0;
};

}  // namespace knap::runtime
