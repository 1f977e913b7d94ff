#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "runtime/driver.hpp"

namespace knap::runtime {

/// The host's side of a stream's log, which `ir/log_layout.hpp` describes.
class Log {
 public:
  Log(Driver& driver, Queue& queue) : driver_(driver), queue_(queue) {}

  /// Launches a program that was built from `module` and writes to the log.
  void launch(Program& program, const std::shared_ptr<const ir::Module>& module,
              std::span<uint64_t> words);

  /// Writes out what has been printed, in order of launch and item, and gives the first fault.
  std::optional<Error> drain();

 private:
  Driver& driver_;
  Queue& queue_;
  std::mutex mutex_;
  Address address_ = 0;
  /// Those launched since the last drain; a record names one by its position.
  std::vector<std::shared_ptr<const ir::Module>> modules_;
  uint32_t launches_ = 0;
};

}  // namespace knap::runtime
