#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <mutex>

#include "platform/threads.hpp"

namespace knap::cpu {

/// Runs jobs on all the cores that the process may use.
class ThreadPool {
 public:
  /// Runs the jobs from `first` to before `end`.
  using Entry = void (*)(const uint64_t* words, int64_t first, int64_t end);

  /// The process's pool, which is never destroyed.
  static ThreadPool& get();

  int threads() const { return threads_; }

  struct Work {
    Entry entry;
    const uint64_t* words;
    int64_t jobs;
    /// Threads take single jobs, in order, as they must for a job to wait for an earlier one.
    bool one_at_a_time = false;
    /// The calling thread takes no part unless its stack has ample room for this.
    int64_t frame_bytes = 0;
  };

  /// Returns when all the jobs are done.
  void run(const Work& work);

 private:
  ThreadPool();
  [[noreturn]] void serve(const std::atomic<uint32_t>& round);
  void take_jobs();

  const int threads_;
  std::mutex one_run_;
  Work work_{};
  std::deque<platform::BigStackThread> workers_;
  /// Counts that wake the workers, and the one that stands in for a caller.
  alignas(64) std::atomic<uint32_t> round_ = 0;
  alignas(64) std::atomic<uint32_t> stand_in_round_ = 0;
  alignas(64) std::atomic<int64_t> next_job_ = 0;
  alignas(64) std::atomic<uint32_t> busy_workers_ = 0;
};

}  // namespace knap::cpu
