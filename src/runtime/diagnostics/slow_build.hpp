#pragma once

#include <chrono>
#include <condition_variable>
#include <thread>

#include "ir/ir.hpp"

namespace knap::runtime {

/// If it lives for longer than `patience`, this tells the user which kernel is being compiled.
class SlowBuildNotice {
 public:
  SlowBuildNotice(const ir::Module& module, std::chrono::milliseconds patience)
      : timer_([&module, patience](const std::stop_token& token) {
          std::mutex mutex;
          std::unique_lock lock(mutex);
          std::condition_variable_any().wait_for(lock, token, patience, [] { return false; });
          if (token.stop_requested()) return;
          ir::Value size = 0;
          for (const ir::Function& function : module.functions) size += function.size();
          ir::warn(
              "{}: note: knap is still compiling kernel {:?}, which has {} operations; a C++ loop "
              "is "
              "unrolled, but one over range() is not\n",
              ir::to_string(module.location), module.name(), size);
        }) {}

 private:
  std::jthread timer_;
};

}  // namespace knap::runtime
