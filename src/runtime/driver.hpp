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
  virtual void zero(Address address, int64_t bytes) = 0;

  /// The module is as traced and checked.
  virtual std::shared_ptr<Program> build(const ir::Module& module,
                                         const passes::Variant& variant) = 0;

  virtual void synchronize() = 0;
  virtual double milliseconds_for(const std::function<void()>& queue_work) = 0;

  std::string description;
  Target target;
  int64_t memory_bytes = 0;
};

/// One API, such as CUDA.
struct Backend {
  std::string_view name;
  /// What may follow the name and a colon, for each device present, best first. Throws a
  /// `DriverError` that says why if there are none.
  std::vector<std::string> (*list)();
  /// Takes one of those, or anything else that the back end understands.
  std::unique_ptr<Driver> (*open)(const std::string& which);
};

/// Those that were built in, fastest first.
std::span<const Backend> backends();

}  // namespace knap::runtime
