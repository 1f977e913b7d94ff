#include "drivers/cpu/thread_pool.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

#include "platform/process.hpp"

namespace knap::cpu {
namespace {

/// Spins briefly before sleeping, because waking a thread takes far longer than a small kernel.
uint32_t await_change(const std::atomic<uint32_t>& counter, uint32_t from) {
  const auto give_up = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
  while (counter.load(std::memory_order_acquire) == from) {
    if (std::chrono::steady_clock::now() > give_up) counter.wait(from, std::memory_order_acquire);
  }
  return counter.load(std::memory_order_acquire);
}

void advance(std::atomic<uint32_t>& round) {
  ++round;
  round.notify_all();
}

}  // namespace

ThreadPool& ThreadPool::get() {
  static std::mutex making;
  static ThreadPool* pool = nullptr;
  // The child of a fork has none of its parent's threads.
  static std::once_flag is_registered;
  std::call_once(
      is_registered, platform::on_fork, [] { making.lock(); }, [] { making.unlock(); },
      [] {
        pool = nullptr;
        making.unlock();
      });
  const std::lock_guard lock(making);
  if (pool == nullptr) pool = new ThreadPool;
  return *pool;
}

ThreadPool::ThreadPool() : threads_(platform::usable_cores()) {
  workers_.emplace_back([this] { serve(spare_generation_); });
  for (int i = 1; i < threads_; ++i) workers_.emplace_back([this] { serve(generation_); });
}

void ThreadPool::serve(const std::atomic<uint32_t>& round) {
  for (uint32_t seen = 0;;) {
    seen = await_change(round, seen);
    take_jobs();
    if (--busy_workers_ == 0) busy_workers_.notify_one();
  }
}

// Guided self-scheduling: shares shrink as the jobs run out. Long shares stream through memory
// well, and short ones let the threads finish together.
void ThreadPool::take_jobs() {
  for (;;) {
    const int64_t left = work_.jobs - next_job_.load(std::memory_order_relaxed);
    const int64_t share =
        work_.one_at_a_time ? 1 : std::max<int64_t>(1, left / (int64_t{8} * threads_));
    const int64_t first = next_job_.fetch_add(share, std::memory_order_relaxed);
    if (first >= work_.jobs) return;
    work_.entry(work_.words, first, std::min(first + share, work_.jobs));
  }
}

void ThreadPool::run(const Work& work) {
  const std::lock_guard lock(one_run_);
  constexpr int64_t safe_on_any_stack = 16 << 10;
  const bool needs_big_stack =
      work.frame_bytes > safe_on_any_stack && 4 * work.frame_bytes > platform::stack_left();
  if (work.jobs == 1 && !needs_big_stack) return work.entry(work.words, 0, 1);
  work_ = work;
  next_job_ = 0;
  busy_workers_ = static_cast<uint32_t>(needs_big_stack ? threads_ : threads_ - 1);
  advance(generation_);
  needs_big_stack ? advance(spare_generation_) : take_jobs();
  for (uint32_t busy = busy_workers_; busy != 0;) busy = await_change(busy_workers_, busy);
}

}  // namespace knap::cpu
