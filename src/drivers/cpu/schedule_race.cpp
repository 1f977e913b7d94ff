#include "drivers/cpu/schedule_race.hpp"

#include <algorithm>
#include <chrono>

namespace knap::cpu {

void ScheduleRace::run(const uint64_t* words, int64_t first, int64_t end, double items_per_job) {
  if (entries_[1] == nullptr) return entries_[0](words, first, end);
  constexpr double items_to_time = 4096;
  const int64_t jobs = std::clamp<int64_t>(static_cast<int64_t>(items_to_time / items_per_job), 1,
                                           std::max<int64_t>((end - first) / 32, 1));
  while (first < end && items_ >= next_race_) {
    const size_t schedule = turn_++ % 2;
    const int64_t stop = std::min(first + jobs, end);
    const double items = items_per_job * static_cast<double>(stop - first);
    const auto start = std::chrono::steady_clock::now();
    entries_[schedule](words, first, stop);
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    items_ += items;
    if (!never_ends_) record(schedule, time.count() / items);
    first = stop;
  }
  if (first == end) return;
  entries_[winner_](words, first, end);
  items_ += items_per_job * static_cast<double>(end - first);
}

// Medians ignore the samples that met a page fault or another program.
void ScheduleRace::record(size_t schedule, double seconds_per_item) {
  const std::lock_guard lock(recording_);
  if (items_ < next_race_) return;
  std::vector<double>& own = samples_[schedule];
  own.insert(std::ranges::upper_bound(own, seconds_per_item), seconds_per_item);
  const size_t count = std::min(samples_[0].size(), samples_[1].size());
  if (count < 3) return;
  const double ratio = samples_[0][samples_[0].size() / 2] / samples_[1][samples_[1].size() / 2];
  if (count < 11 && ratio > 0.5 && ratio < 2) return;
  winner_ = ratio > 1 ? 1 : 0;
  next_race_ = 8 * items_;
  samples_ = {};
}

}  // namespace knap::cpu
