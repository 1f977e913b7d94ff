#include "platform/threads.hpp"

#include <sched.h>
#include <unistd.h>

#include <pthread.h>
#include <algorithm>
#include <system_error>
#include <utility>

#include "platform/system_error.hpp"

#ifdef __linux__
#include <sys/syscall.h>
#endif

namespace knap::platform {

namespace {

#ifdef __linux__
const cpu_set_t& starting_affinity() {
  static const cpu_set_t cores = [] {
    cpu_set_t read{};
    sched_getaffinity(getpid(), sizeof(read), &read);
    return read;
  }();
  return cores;
}

// Reads it while the library loads, before the program can pin a thread.
[[maybe_unused]] const cpu_set_t& read_early = starting_affinity();
#endif

}  // namespace

BigStackThread::BigStackThread(std::function<void()> work) : work_(std::move(work)) {
  const auto run = [](void* self) -> void* {
    static_cast<BigStackThread*>(self)->work_();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  pthread_t thread{};
  const int error = pthread_create(&thread, &attributes, run, this);
  pthread_attr_destroy(&attributes);
  if (error != 0)
    throw SystemError("cannot start a thread: " + std::generic_category().message(error));
  thread_ = {nullptr, [thread](void*) { pthread_join(thread, nullptr); }};
}

#ifdef __APPLE__

int usable_cores() { return static_cast<int>(std::max(sysconf(_SC_NPROCESSORS_ONLN), 1L)); }

void allow_all_usable_cores() {}

int64_t stack_left() {
  const auto top = reinterpret_cast<uintptr_t>(pthread_get_stackaddr_np(pthread_self()));
  const uintptr_t used = top - reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  const size_t bytes = pthread_get_stacksize_np(pthread_self());
  return used < bytes ? static_cast<int64_t>(bytes - used) : 0;
}

int64_t thread_id() {
  uint64_t id = 0;
  pthread_threadid_np(nullptr, &id);
  return static_cast<int64_t>(id);
}

#else

int usable_cores() { return std::max(CPU_COUNT(&starting_affinity()), 1); }

void allow_all_usable_cores() { sched_setaffinity(0, sizeof(cpu_set_t), &starting_affinity()); }

int64_t stack_left() {
  thread_local const std::pair<uintptr_t, size_t> stack = [] {
    void* lowest = nullptr;
    size_t bytes = 0;
    if (pthread_attr_t attributes; pthread_getattr_np(pthread_self(), &attributes) == 0) {
      pthread_attr_getstack(&attributes, &lowest, &bytes);
      pthread_attr_destroy(&attributes);
    }
    return std::pair(reinterpret_cast<uintptr_t>(lowest), bytes);
  }();
  const uintptr_t left = reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) - stack.first;
  return left < stack.second ? static_cast<int64_t>(left) : 0;
}

// glibc has had a wrapper only since 2.30.
int64_t thread_id() { return syscall(SYS_gettid); }

#endif

void sleep_while(const std::atomic<uint32_t>& word, uint32_t value) { word.wait(value); }

void wake_sleepers(std::atomic<uint32_t>& word) { word.notify_all(); }

}  // namespace knap::platform
