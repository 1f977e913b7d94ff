#include <algorithm>
#include <thread>

#include "platform/threads.hpp"

namespace knap::platform {

void run_on_all_cores(const std::vector<std::function<void()>>& jobs) {
  std::atomic<size_t> next = 0;
  std::vector<std::exception_ptr> errors(std::min<size_t>(usable_cores(), jobs.size()));
  {
    std::vector<std::jthread> threads;
    for (std::exception_ptr& error : errors) {
      threads.emplace_back([&] {
        allow_all_usable_cores();
        try {
          for (size_t i = next++; i < jobs.size(); i = next++) jobs[i]();
        } catch (...) {
          error = std::current_exception();
          next = jobs.size();
        }
      });
    }
  }
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace knap::platform
