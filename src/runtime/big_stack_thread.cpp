#include "runtime/big_stack_thread.hpp"

#include <system_error>

#include "runtime/driver.hpp"

namespace knap::runtime {

BigStackThread::BigStackThread(std::function<void()> work) : work_(std::move(work)) {
  const auto run = [](void* self) -> void* {
    static_cast<BigStackThread*>(self)->work_();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  const int error = pthread_create(&thread_, &attributes, run, this);
  pthread_attr_destroy(&attributes);
  if (error != 0)
    throw DriverError("cannot start a thread: " + std::generic_category().message(error));
}

BigStackThread::~BigStackThread() { pthread_join(thread_, nullptr); }

}  // namespace knap::runtime
