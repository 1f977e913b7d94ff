#include "platform/threads.hpp"

#include <algorithm>
#include <bit>

#include "platform/system_error.hpp"
#include "platform/windows/win32.hpp"

namespace knap::platform {

BigStackThread::BigStackThread(std::function<void()> work) : work_(std::move(work)) {
  const auto run = [](void* self) -> DWORD {
    static_cast<BigStackThread*>(self)->work_();
    return 0;
  };
  const auto thread = owned(
      CreateThread(nullptr, stack_bytes, run, this, STACK_SIZE_PARAM_IS_A_RESERVATION, nullptr));
  if (thread == nullptr) throw SystemError("cannot start a thread: " + last_error().message());
  thread_ = {nullptr, [thread](void*) { WaitForSingleObject(thread.get(), INFINITE); }};
}

// The masks are 0 for a process that spans several groups of 64 processors.
int usable_cores() {
  DWORD_PTR own = 0, all = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &own, &all);
  return std::max(own != all ? std::popcount(own)
                             : static_cast<int>(GetActiveProcessorCount(ALL_PROCESSOR_GROUPS)),
                  1);
}

// A new thread gets the affinity of its process, and not that of its maker.
void allow_all_usable_cores() {}

int64_t stack_left() {
  ULONG_PTR lowest = 0, highest = 0;
  GetCurrentThreadStackLimits(&lowest, &highest);
  return static_cast<int64_t>(reinterpret_cast<ULONG_PTR>(__builtin_frame_address(0)) - lowest);
}

int64_t thread_id() { return GetCurrentThreadId(); }

// With GCC 12, `std::atomic::wait` can miss its notification on Windows.
void sleep_while(const std::atomic<uint32_t>& word, uint32_t value) {
  WaitOnAddress(const_cast<std::atomic<uint32_t>*>(&word), &value, sizeof(value), INFINITE);
}

void wake_sleepers(std::atomic<uint32_t>& word) { WakeByAddressAll(&word); }

}  // namespace knap::platform
