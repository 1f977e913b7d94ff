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
  /// Runs the jobs in [first, end).
  using Entry = void (*)(const uint64_t* words, int64_t first, int64_t end);

  /// The process's pool, which is never destroyed.
  static ThreadPool& get();

  int threads() const { return threads_; }

  struct Work {
    Entry entry;
    const uint64_t* words;
    int64_t jobs;
    /// Threads take one job at a time, in order. A job that waits for an earlier job needs this.
    bool one_at_a_time = false;
    /// The stack that a job needs. The calling thread runs jobs only if it has ample stack left.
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
  /// Generation counters. The first wakes the workers, and the second wakes the spare worker that
  /// replaces a caller whose stack is too small.
  alignas(64) std::atomic<uint32_t> generation_ = 0;
  alignas(64) std::atomic<uint32_t> spare_generation_ = 0;
  alignas(64) std::atomic<int64_t> next_job_ = 0;
  alignas(64) std::atomic<uint32_t> busy_workers_ = 0;
};

}  // namespace knap::cpu
