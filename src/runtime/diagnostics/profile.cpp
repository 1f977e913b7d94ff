#include "runtime/diagnostics/profile.hpp"

#include <fmt/format.h>

#include <atomic>
#include <chrono>
#include <fstream>
#include <nlohmann/json.hpp>

#include "platform/environment.hpp"
#include "platform/process.hpp"
#include "platform/system_error.hpp"
#include "platform/threads.hpp"

namespace knap::runtime {
namespace {

class TraceFile {
 public:
  /// Null if profiling is off.
  static TraceFile* get() {
    static auto* const file = platform::environment_variable("KNAP_PROFILE").empty()
                                  ? nullptr
                                  : new TraceFile(platform::environment_variable("KNAP_PROFILE"));
    return file;
  }

  double microseconds() const {
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start_)
        .count();
  }

  int new_track(const std::string& name) {
    const int track = ++tracks_;
    add({{"ph", "M"}, {"name", "thread_name"}, {"tid", track}, {"args", {{"name", name}}}});
    return track;
  }

  void add_slice(int track, const std::string& name, double start, double end, int64_t bytes) {
    nlohmann::json event{
        {"ph", "X"}, {"name", name}, {"tid", track}, {"ts", start}, {"dur", end - start}};
    if (bytes > 0) event["args"]["bytes"] = bytes;
    add(std::move(event));
  }

 private:
  explicit TraceFile(const std::string& path) : out_(path) {
    if (!(out_ << "[\n" << std::flush))
      throw SystemError(fmt::format("KNAP_PROFILE: cannot write {} ({})", path,
                                    std::generic_category().message(errno)));
    add({{"ph", "M"}, {"name", "process_name"}, {"args", {{"name", "knap"}}}});
  }

  // Each event overwrites the closing bracket, so the file is valid JSON however the program ends.
  void add(nlohmann::json event) {
    event["pid"] = platform::process_id();
    const std::lock_guard lock(mutex_);
    if (!std::exchange(is_empty_, false)) out_.seekp(-2, std::ios::cur) << ",\n";
    out_ << event.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) << "]\n"
         << std::flush;
  }

  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::atomic<int> tracks_ = 0;
  std::mutex mutex_;
  std::ofstream out_;
  bool is_empty_ = true;
};

}  // namespace

bool is_profiling() { return TraceFile::get() != nullptr; }

ProfileScope::ProfileScope(std::string_view doing, std::string_view subject) {
  if (!is_profiling()) return;
  name_ = fmt::format("{} {}", doing, subject);
  start_ = TraceFile::get()->microseconds();
}

// NOLINTNEXTLINE(bugprone-exception-escape): the file was opened to make the slice
ProfileScope::~ProfileScope() {
  if (name_.empty()) return;
  TraceFile& file = *TraceFile::get();
  thread_local const int track =
      file.new_track(fmt::format("host thread {}", platform::thread_id()));
  file.add_slice(track, name_, start_, file.microseconds(), 0);
}

std::shared_ptr<QueueEvent> Timeline::begin() {
  constexpr size_t max_pending = 1024;
  if (pending_.size() >= max_pending) flush();
  if (pending_.empty()) {
    origin_ = queue_.record_event(true);
    origin_->wait();
    // The host sees the event a little late, and that delay may have been longer for earlier
    // slices. Taking the maximum keeps the slices from overlapping.
    origin_time_ = std::max(TraceFile::get()->microseconds(), latest_end_);
  }
  return queue_.record_event(true);
}

void Timeline::flush() {
  if (!is_on_) return;
  const std::lock_guard lock(mutex_);
  TraceFile& file = *TraceFile::get();
  for (const Slice& each : std::exchange(pending_, {})) {
    if (track_ == 0) track_ = file.new_track(fmt::format("{}, stream {}", device_, stream_));
    each.end->wait();
    const double start = origin_time_ + 1000 * each.start->milliseconds_since(*origin_);
    latest_end_ = origin_time_ + 1000 * each.end->milliseconds_since(*origin_);
    file.add_slice(track_, each.name, start, latest_end_, each.bytes);
  }
}

}  // namespace knap::runtime
