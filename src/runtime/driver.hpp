// What a back end implements. A `Driver` is one device, and any thread may call it.
#pragma once

#include <bit>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "compiler/image.hpp"
#include "knap/device.hpp"
#include "runtime/queue.hpp"

namespace knap::runtime {

/// One variant of a kernel, built for a device. It may be dropped while launches are in flight.
class Program {
 public:
  Program() = default;
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  virtual ~Program() = default;

  /// The words are those that `ir::LaunchWord` lays out; no count is 0. The program may fill in
  /// those that are its own business.
  virtual void launch(Queue& queue, std::span<uint64_t> words) = 0;

  KernelInfo info;
};

/// What turns a target's source into an image's bytes.
struct Toolchain {
  /// It differs if the compiler or the driver does.
  std::string identity;
  compiler::Compile compile;
};

enum class Api : uint8_t { host, cuda, opencl, vulkan };

/// Someone else's memory, which has this address for as long as the claim is held.
struct Adopted {
  Address address = 0;
  std::shared_ptr<const void> claim = {};
};

class Driver {
 public:
  Driver() = default;
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;
  virtual ~Driver() = default;

  /// Aligned to at least 256 bytes, or 0 if there is no room.
  virtual Address allocate(int64_t bytes) = 0;
  /// No work uses it any more.
  virtual void release(Address address, int64_t bytes) noexcept = 0;
  /// The pool has handed a released block out again.
  virtual void reuse(Address /*address*/, int64_t /*bytes*/) {}
  /// Null if there is no room.
  virtual std::unique_ptr<PinnedBlock> pin(int64_t bytes) = 0;
  /// It is never destroyed once it has been given work.
  virtual std::unique_ptr<Queue> make_queue() = 0;
  /// Null if the device has no quicker way to run them than one by one. `issue` does not wait.
  virtual std::unique_ptr<Replay> prepare(const std::function<void(Queue&)>& /*issue*/) {
    return nullptr;
  }

  /// The module is as traced and checked. Most drivers load what `cached_image` gives.
  virtual std::shared_ptr<Program> build(const ir::Module& module,
                                         const passes::Variant& variant) = 0;
  virtual std::shared_ptr<Program> load(const ir::Module& /*module*/,
                                        const compiler::Image& /*image*/) {
    throw SystemError("it runs no compiled code");
  }

  /// Bytes that are `offset` past a pointer, or that far into a buffer.
  virtual Adopted adopt(const void* /*handle*/, int64_t /*offset*/, int64_t /*bytes*/) {
    throw SystemError("it takes no memory from others");
  }
  /// In bytes, where memory is in buffers.
  virtual int64_t size_of(const void* /*buffer*/) { return 0; }
  /// Someone else has been given the address.
  virtual void assume_written(Address /*address*/, int64_t /*bytes*/) {}
  /// What `knap::native` gives for the device, and for memory.
  virtual std::any handles() { return {}; }
  virtual std::any handles_at(Address address) { return std::bit_cast<void*>(address); }

  Api api = Api::host;
  /// Among the API's devices.
  int number = 0;
  std::string description;
  Target target;
  int64_t memory_bytes = 0;
  int64_t max_allocation_bytes = INT64_MAX;
  /// Its memory is the host's, and so counts against a container's limit.
  bool uses_host_memory = false;
  /// It knows which memory has been written, and wants to hear of each copy through
  /// `Queue::inspect`.
  bool tracks_writes = false;
  /// It stands in for a device while a bundle is written.
  bool runs_nothing = false;
};

/// From the disk cache, or else compiled and stored there.
compiler::Image cached_image(const ir::Module& module, const Target& target,
                             const passes::Variant& variant, const Toolchain& toolchain);

/// A device that a back end has found and not yet opened.
struct Candidate {
  /// From the best choice to the worst.
  enum class Kind : uint8_t { gpu, integrated_gpu, cpu, software, interpreter };

  /// What follows the back end's name and a colon.
  std::string which;
  Kind kind;
  /// Why it cannot be used, if it cannot.
  std::string problem = {};
  /// The problem is only that it has no compiler, which a bundle does without.
  bool can_load = false;
};

/// One API, such as CUDA.
struct Backend {
  std::string_view name;
  /// Best first. Throws a `SystemError` that says why if there are none.
  std::vector<Candidate> (*list)();
  /// Takes one of those, or anything else that the back end understands.
  std::unique_ptr<Driver> (*open)(const std::string& which);
  /// For the targets that a bundle can have. It needs no device.
  Toolchain (*toolchain)(const Target& target) = nullptr;
  /// Where a caller can have a context of its own.
  std::unique_ptr<Driver> (*open_in_context)(void* context, void* device) = nullptr;
};

/// Those that were built in, the fastest way to reach any one GPU first.
std::span<const Backend> backends();

/// For a back end that numbers its devices: the number that `which` is, if that one can be used.
size_t number_among(std::span<const Candidate> candidates, const std::string& which);

}  // namespace knap::runtime
