#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <vector>

namespace knap::cpu {

/// Finds the faster of a kernel's two schedules, by timing each in turn on real jobs. Both give the
/// same results. The data can change, so the race is run again at growing intervals.
class ScheduleRace {
 public:
  /// Runs the jobs in [first, end).
  using Entry = void (*)(const uint64_t* words, int64_t first, int64_t end);

  /// `scalar` is null if there is only one schedule. Tests use a race that `never_ends`.
  ScheduleRace(Entry in_lanes, Entry scalar, bool never_ends)
      : entries_{in_lanes, scalar}, never_ends_(never_ends) {}

  /// Several threads may call this at once.
  void run(const uint64_t* words, int64_t first, int64_t end, double items_per_job);

 private:
  void record(size_t schedule, double seconds_per_item);

  const std::array<Entry, 2> entries_;
  const bool never_ends_;
  std::atomic<size_t> winner_ = 0;
  std::atomic<size_t> turn_ = 0;
  /// How many items have run in all, and how many will have when the next race starts.
  std::atomic<double> items_ = 0;
  std::atomic<double> next_race_ = 0;
  std::mutex recording_;
  std::array<std::vector<double>, 2> samples_;
};

}  // namespace knap::cpu
