#include "drivers/cpu/thread_pool.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <mutex>
#include <thread>
#include <utility>

#include "platform/control_groups.hpp"
#include "platform/environment.hpp"
#include "platform/float_environment.hpp"
#include "platform/process.hpp"
#include "platform/system_error.hpp"

namespace knap::cpu {
namespace {

using Clock = std::chrono::steady_clock;

/// Waking a thread takes far longer than a small kernel, so this polls before it sleeps. After
/// `spin`, it gives the core to any other thread that wants it between polls.
uint32_t await_change(const std::atomic<uint32_t>& word, uint32_t from, Clock::duration spin) {
  const auto start = Clock::now();
  while (word.load(std::memory_order_acquire) == from) {
    const Clock::duration waited = Clock::now() - start;
    if (waited > std::chrono::microseconds(200)) {
      platform::sleep_while(word, from);
    } else if (waited >= spin) {
      std::this_thread::yield();
    }
  }
  return word.load(std::memory_order_acquire);
}

int wanted_threads() {
  const std::string text = platform::environment_variable("KNAP_THREADS");
  if (text.empty())
    return static_cast<int>(
        std::min<int64_t>(platform::usable_cores(), platform::container_cores()));
  constexpr int most = 4096;
  int threads = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), threads).ptr;
  if (*end != '\0' || threads < 1 || threads > most)
    throw SystemError(
        fmt::format("KNAP_THREADS is {:?}, and not a number from 1 to {}", text, most));
  return threads;
}

}  // namespace

ThreadPool& ThreadPool::get() {
  static std::mutex making;
  static std::atomic<ThreadPool*> pool = nullptr;
  if (ThreadPool* made = pool.load(std::memory_order_acquire)) return *made;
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

ThreadPool::ThreadPool() : threads_(wanted_threads()) {
  try {
    for (int number = 1; number < threads(); ++number)
      helpers_.emplace_back([this, number] { serve(number); });
  } catch (const SystemError&) {
    use_at_most(
        threads());  // the process may have no more threads, and those that started never end
  }
}

void ThreadPool::use_at_most(int threads) {
  threads_ = std::clamp(threads, 1, static_cast<int>(helpers_.size()) + 1);
}

void ThreadPool::serve(int number) {
  platform::allow_all_usable_cores();
  const platform::DefaultFloatEnvironment defaults;
  for (uint32_t seen = 0;;) {
    seen = await_change(generation_, seen, {});
    for (Offer& offer : offers_) {
      uint32_t users = offer.users.load(std::memory_order_relaxed);
      while ((users & is_open) != 0 && number < threads()) {
        if (!offer.users.compare_exchange_weak(users, users + 1)) continue;
        take_jobs(offer);
        --offer.users;
        break;
      }
    }
  }
}

ThreadPool::Offer* ThreadPool::open_offer(const Work& work, int64_t first) {
  for (Offer& offer : offers_) {
    if (uint32_t unused = 0; !offer.users.compare_exchange_strong(unused, 1)) continue;
    offer.work = work;
    offer.is_done.store(0, std::memory_order_relaxed);
    offer.next_job.store(first, std::memory_order_relaxed);
    offer.unfinished.store(work.jobs - first, std::memory_order_relaxed);
    offer.users |= is_open;
    ++generation_;
    platform::wake_sleepers(generation_);
    return &offer;
  }
  return nullptr;
}

// Guided self-scheduling: shares shrink as the jobs run out. Long shares stream through memory
// well, and short ones let the threads finish together.
int64_t ThreadPool::take_jobs(Offer& offer) const {
  const Work& work = offer.work;
  int64_t taken = 0;
  for (;;) {
    const int64_t left = work.jobs - offer.next_job.load(std::memory_order_relaxed);
    const int64_t share =
        work.one_at_a_time ? 1 : std::max<int64_t>(1, left / (int64_t{8} * threads()));
    const int64_t first = offer.next_job.fetch_add(share, std::memory_order_relaxed);
    if (first >= work.jobs) break;
    const int64_t end = std::min(first + share, work.jobs);
    work.run(work.context, first, end);
    taken += end - first;
  }
  if (taken > 0 && offer.unfinished.fetch_sub(taken) == taken) {
    offer.is_done = 1;
    platform::wake_sleepers(offer.is_done);
  }
  return taken;
}

std::chrono::nanoseconds ThreadPool::run(const Work& work) {
  const auto start = Clock::now();
  int64_t done = 0;
  if (work.seems_small) {
    // The shares grow, so that the clock is read only a few times.
    for (auto now = start; done < work.jobs; now = Clock::now()) {
      if (now - start > 2 * worth_sharing) break;
      const int64_t end = std::min(4 * done + 1, work.jobs);
      work.run(work.context, std::exchange(done, end), end);
    }
  }
  Offer* offer = threads() > 1 && work.jobs - done > 1 ? open_offer(work, done) : nullptr;
  if (offer == nullptr) {
    if (done < work.jobs) work.run(work.context, done, work.jobs);
    return Clock::now() - start;
  }
  done += take_jobs(*offer);
  const auto own_time = Clock::now() - start;
  offer->users &= ~is_open;
  await_change(offer->is_done, 0, worth_sharing);
  --offer->users;
  return own_time / std::max<int64_t>(done, 1) * work.jobs;
}

}  // namespace knap::cpu
