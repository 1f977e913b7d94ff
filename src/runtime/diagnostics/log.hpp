#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "runtime/driver.hpp"

namespace knap::runtime {

using LoggedModules = std::map<uint32_t, std::shared_ptr<const ir::Module>>;

/// The host's side of a stream's log, which `ir/log_layout.hpp` describes.
class Log {
 public:
  Log(Driver& driver, Queue& queue) : driver_(driver), queue_(queue) {}

  /// Launches a program that was built from `module` and writes to the log.
  void launch(Program& program, const std::shared_ptr<const ir::Module>& module,
              std::span<uint64_t> words);

  /// Points a launch's words at the log. The words stay valid, so a recorded graph can keep them.
  void bind(const ir::Module& module, std::span<uint64_t> words);
  /// Runs `queue_work`, which queues launches of these modules with words from `bind`.
  void replay(std::span<const std::shared_ptr<const ir::Module>> modules,
              const std::function<void()>& queue_work);

  /// The address of the number of faults since the last drain. It is null before any `bind`.
  Address faults() const { return address_; }

  /// Writes out what has been printed, ordered by launch and item, and returns the first fault.
  std::optional<Error> drain();

 private:
  void fill_in(const ir::Module& module, std::span<uint64_t> words);
  void forget_parents_work();

  Driver& driver_;
  Queue& queue_;
  std::mutex mutex_;
  Address address_ = 0;
  /// The modules launched since the last drain, keyed by the `serial` that their records carry.
  LoggedModules modules_;
  int forks_ = 0;
  uint32_t launches_ = 0;
};

}  // namespace knap::runtime
