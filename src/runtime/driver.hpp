// What a back end implements. A `Driver` is one device; any thread may call it, and what it is
// asked to do happens in order.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "knap/device.hpp"
#include "passes/variant.hpp"

namespace knap::runtime {

using Address = uint64_t;

/// A failure that the runtime has yet to put at the user's line.
class DriverError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// One variant of a kernel, built for a device. It may be dropped while launches are in flight.
class Program {
 public:
  Program() = default;
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  virtual ~Program() = default;

  /// The words are those that `ir::LaunchWord` lays out; no count is 0. The program may fill in
  /// those that are its own business.
  virtual void launch(std::span<uint64_t> words) = 0;

  KernelInfo info;
};

class Driver {
 public:
  Driver() = default;
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;
  virtual ~Driver() = default;

  /// Aligned to at least 256 bytes, or 0 if there is no room.
  virtual Address allocate(int64_t bytes) = 0;
  virtual void release(Address address, int64_t bytes) noexcept = 0;
  /// The pool has handed a released block out again.
  virtual void reuse(Address /*address*/, int64_t /*bytes*/) {}
  /// Both are done with the host's memory when they return.
  virtual void upload(Address to, const void* from, int64_t bytes) = 0;
  virtual void download(void* to, Address from, int64_t bytes) = 0;
  /// From a multiple of 4, and perhaps on to the next one.
  virtual void zero(Address address, int64_t bytes) = 0;

  /// The module is as traced and checked.
  virtual std::shared_ptr<Program> build(const ir::Module& module,
                                         const passes::Variant& variant) = 0;

  virtual void synchronize() = 0;
  virtual double milliseconds_for(const std::function<void()>& queue_work) = 0;

  std::string description;
  Target target;
  int64_t memory_bytes = 0;
  int64_t max_allocation_bytes = INT64_MAX;
  /// How this driver is known to give wrong results, if it is.
  std::string known_fault;
};

/// A device that a back end has found and not yet opened.
struct Candidate {
  /// From the best choice to the worst.
  enum class Kind : uint8_t { gpu, integrated_gpu, cpu, software, interpreter };

  /// What follows the back end's name and a colon.
  std::string which;
  Kind kind;
  /// Why it cannot be used, if it cannot.
  std::string problem = {};
};

/// One API, such as CUDA.
struct Backend {
  std::string_view name;
  /// Best first. Throws a `DriverError` that says why if there are none.
  std::vector<Candidate> (*list)();
  /// Takes one of those, or anything else that the back end understands.
  std::unique_ptr<Driver> (*open)(const std::string& which);
};

/// Those that were built in, the fastest way to reach any one GPU first.
std::span<const Backend> backends();

/// For a back end that numbers its devices: the number that `which` is, if that one can be used.
size_t number_among(std::span<const Candidate> candidates, const std::string& which);

}  // namespace knap::runtime
