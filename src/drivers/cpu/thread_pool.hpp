#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <deque>

#include "platform/threads.hpp"

namespace knap::cpu {

/// Threads that help their callers with jobs. Any number of callers may run jobs at once, and a
/// caller waits only for jobs that a helper has begun.
class ThreadPool {
 public:
  /// The process's pool, which is never destroyed. Throws a `SystemError` if KNAP_THREADS is wrong.
  static ThreadPool& get();

  /// How many threads may work for one caller, including the caller's own.
  int threads() const { return threads_.load(std::memory_order_relaxed); }
  /// Leaves any other threads idle.
  void use_at_most(int threads);

  /// Calling for help costs about as much as this much work.
  static constexpr std::chrono::microseconds worth_sharing{20};

  struct Work {
    /// Runs the jobs in [first, end).
    void (*run)(const void* context, int64_t first, int64_t end);
    const void* context;
    int64_t jobs;
    /// Threads take one job at a time, in order. A job that waits for an earlier job needs this.
    bool one_at_a_time = false;
    /// The caller starts alone, and calls for help only if the jobs turn out to be worth sharing.
    bool seems_small = false;
  };

  /// Returns when all the jobs are done, with an estimate of the time that one thread would take.
  std::chrono::nanoseconds run(const Work& work);

 private:
  /// One caller's jobs. A helper may arrive after the caller has left, so the pool owns these, and
  /// reuses one only when all its users have gone.
  struct alignas(64) Offer {
    /// How many threads are using the offer, plus `is_open` while more may join.
    std::atomic<uint32_t> users = 0;
    /// 1 once every job has finished.
    std::atomic<uint32_t> is_done = 0;
    Work work{};
    alignas(64) std::atomic<int64_t> next_job = 0;
    alignas(64) std::atomic<int64_t> unfinished = 0;
  };
  static constexpr uint32_t is_open = 1U << 31;

  ThreadPool();
  [[noreturn]] void serve(int number);
  /// Null if all are in use.
  Offer* open_offer(const Work& work, int64_t first);
  /// Returns how many jobs this thread ran.
  int64_t take_jobs(Offer& offer) const;

  std::atomic<int> threads_;
  std::deque<platform::BigStackThread> helpers_;
  std::array<Offer, 32> offers_;
  /// Counts the offers that have been opened.
  alignas(64) std::atomic<uint32_t> generation_ = 0;
};

}  // namespace knap::cpu
