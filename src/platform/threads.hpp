#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

namespace knap::platform {

/// A thread whose stack is large enough for a kernel's arrays or a compiler's recursion, however
/// small the stacks of the user's threads are. Only the pages that it touches cost memory.
class BigStackThread {
 public:
  static constexpr int64_t stack_bytes = int64_t{256} << 20;

  explicit BigStackThread(std::function<void()> work);
  BigStackThread(const BigStackThread&) = delete;
  BigStackThread& operator=(const BigStackThread&) = delete;
  /// Waits for the work, which must not throw.
  ~BigStackThread() = default;

 private:
  std::function<void()> work_;
  /// Its deleter joins the thread.
  std::shared_ptr<void> thread_;
};

/// How many cores this process was allowed to run on when it started.
int usable_cores();
/// Undoes any pinning that the calling thread inherited from the thread that made it.
void allow_all_usable_cores();

/// Returns when the jobs have ended. Throws what one of them threw.
void run_on_all_cores(const std::vector<std::function<void()>>& jobs);

/// The bytes left on the calling thread's stack; 0 on any other stack, such as a fibre's.
int64_t stack_left();

int64_t thread_id();

/// Sleeps until woken, if `word` holds `value`. May return early.
void sleep_while(const std::atomic<uint32_t>& word, uint32_t value);
void wake_sleepers(std::atomic<uint32_t>& word);

}  // namespace knap::platform
