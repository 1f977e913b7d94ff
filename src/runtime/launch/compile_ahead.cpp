// Threads that compile kernels before their first launch.
#include "runtime/launch/compile_ahead.hpp"

#include <condition_variable>
#include <thread>

#include "runtime/launch/kernel_state.hpp"
#include "runtime/launch/launch_shape.hpp"

namespace knap::detail {
namespace {

class Compilers {
 public:
  static Compilers& get() {
    static auto* const compilers = new Compilers;
    return *compilers;
  }

  void add(std::function<void()> job) {
    const std::lock_guard lock(mutex_);
    jobs_.push_back(std::move(job));
    if (threads_ >= std::max(std::thread::hardware_concurrency(), 1U)) return;
    std::thread([this] { serve(); }).detach();
    ++threads_;
  }

  void wait(bool drops_waiting_jobs) {
    std::unique_lock lock(mutex_);
    if (drops_waiting_jobs) jobs_.clear();
    idle_.wait(lock, [&] { return threads_ == 0; });
  }

 private:
  void serve() {
    std::unique_lock lock(mutex_);
    while (!jobs_.empty()) {
      std::function<void()> job = std::move(jobs_.front());
      jobs_.pop_front();
      lock.unlock();
      std::exchange(job, {})();
      lock.lock();
    }
    --threads_;
    idle_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable idle_;
  std::deque<std::function<void()>> jobs_;
  unsigned threads_ = 0;
};

/// Stops the compiler threads before any exit handler runs, because a compiler must not be running
/// while its library shuts down. An exit handler would be too late: handlers run newest first, and
/// compilers register theirs as they work. Thread-local objects are destroyed before any handler.
struct StopAtExit {
  StopAtExit() = default;
  StopAtExit(const StopAtExit&) = delete;
  StopAtExit& operator=(const StopAtExit&) = delete;
  ~StopAtExit() { Compilers::get().wait(true); }
};

// Static initialisation happens on the thread that returns from `main`.
[[maybe_unused]] const bool stops_at_exit = [] {
  thread_local const StopAtExit stopper;
  return true;
}();

}  // namespace

void compile_ahead(DeviceState& device, const std::shared_ptr<KernelState>& kernel,
                   const Shape& shape) {
  const Target& target = device.driver->target;
  const ir::LaunchForm form = runtime::checked_form(shape, target, kernel->definition().name);
  kernel->module_for(target, form, shape.here);
  Compilers::get().add(
      [&device, kernel, form, variant = runtime::variant_for(shape, target), here = shape.here] {
        try {
          kernel->built_for(device, form, variant, here);
        } catch (const Error&) {
          return;  // the launch tries again, and throws where the user can catch the error
        }
      });
}

}  // namespace knap::detail

void knap::runtime::finish_compiling_ahead() { detail::Compilers::get().wait(false); }
