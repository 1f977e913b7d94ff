// The interface that a back end implements. A `Driver` is one device, and any thread may call it.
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

/// One variant of a kernel, built for a device. A program may be destroyed while its launches are
/// in flight.
class Program {
 public:
  Program() = default;
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  virtual ~Program() = default;

  /// `words` are laid out as in `ir::LaunchWord`, and no count is 0. The program may fill in the
  /// words that only it uses, such as the run length.
  virtual void launch(Queue& queue, std::span<uint64_t> words) = 0;

  KernelInfo info;
};

/// The compiler that turns a target's source into an image's bytes.
struct Toolchain {
  /// Changes whenever the compiler or the driver does.
  std::string identity;
  compiler::Compile compile;
};

enum class Api : uint8_t { host, cuda, opencl, vulkan };

/// Memory that knap does not own. `address` is valid for as long as `claim` is held.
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

  /// On a CPU, how many threads run a launch.
  virtual int host_threads() const { return 1; }

  /// Returns memory aligned to at least 256 bytes, or 0 if the device is out of memory.
  virtual Address allocate(int64_t bytes) = 0;
  /// Called only when no work uses the memory any more.
  virtual void release(Address address, int64_t bytes) noexcept = 0;
  /// Tells the driver that the pool has handed out a freed block again.
  virtual void reuse(Address /*address*/, int64_t /*bytes*/) {}
  /// Allocates pinned host memory. Returns null if there is not enough.
  virtual std::unique_ptr<PinnedBlock> pin(int64_t bytes) = 0;
  /// A queue is never destroyed once it has been given work.
  virtual std::unique_ptr<Queue> make_queue() = 0;
  /// Prepares for replay the commands that `issue` queues, which never wait. Returns null if the
  /// device has no faster way to run them than one by one.
  virtual std::unique_ptr<Replay> prepare(const std::function<void(Queue&)>& /*issue*/) {
    return nullptr;
  }

  /// `module` is in the prepared stage. Most drivers load the image that `cached_image` returns.
  virtual std::shared_ptr<Program> build(const ir::Module& module,
                                         const passes::Variant& variant) = 0;
  virtual std::shared_ptr<Program> load(const ir::Module& /*module*/,
                                        const compiler::Image& /*image*/) {
    throw SystemError("it runs no compiled code");
  }

  /// Wraps external memory that starts `offset` bytes past a pointer, or that far into a buffer.
  virtual Adopted adopt(const void* /*handle*/, int64_t /*offset*/, int64_t /*bytes*/) {
    throw SystemError("it takes no memory from others");
  }
  /// A buffer's size in bytes, for an API whose memory is in buffer objects.
  virtual int64_t size_of(const void* /*buffer*/) { return 0; }
  /// Tells the driver that the address was given to external code, which may write to the memory.
  virtual void assume_written(Address /*address*/, int64_t /*bytes*/) {}
  /// The handles that `knap::native` returns for the device, and for memory.
  virtual std::any handles() { return {}; }
  virtual std::any handles_at(Address address) { return std::bit_cast<void*>(address); }

  Api api = Api::host;
  /// The device's number within its API.
  int number = 0;
  std::string description;
  Target target;
  int64_t memory_bytes = 0;
  int64_t max_allocation_bytes = INT64_MAX;
  /// How many multiprocessors a GPU has, or 0 if that is not known.
  int processors = 0;
  /// The device's memory is the host's, and so counts against a container's limit.
  bool uses_host_memory = false;
  /// The driver tracks which memory has been written, and needs `Queue::inspect` for each copy.
  bool tracks_writes = false;
  /// Set for the compile-only driver, which replaces a device while a bundle is written.
  bool is_compile_only = false;
};

/// Returns the image from the disk cache, or else compiles the image and stores it there.
compiler::Image cached_image(const ir::Module& module, const Target& target,
                             const passes::Variant& variant, const Toolchain& toolchain);

/// A device that a back end has found and not yet opened.
struct Candidate {
  /// From the best choice to the worst.
  enum class Kind : uint8_t { gpu, integrated_gpu, cpu, software, interpreter };

  /// The part of the device's name after the colon.
  std::string which;
  Kind kind;
  /// Why the device cannot be used. Empty if it can.
  std::string problem = {};
  /// The only problem is a missing compiler, so the device can still load a bundle.
  bool can_load = false;
  /// Why another device may be the better choice, though this one works.
  std::string drawback = {};
};

/// One API, such as CUDA.
struct Backend {
  std::string_view name;
  /// Lists the devices, best first. If there are none, throws a `SystemError` that says why.
  std::vector<Candidate> (*list)();
  /// Opens a device. `which` is from `list`, or is any other name that the back end understands.
  std::unique_ptr<Driver> (*open)(const std::string& which);
  /// Set for the targets that a bundle can have. A toolchain needs no device.
  Toolchain (*toolchain)(const Target& target) = nullptr;
  /// Set if the API lets a caller supply its own context.
  std::unique_ptr<Driver> (*open_in_context)(void* context, void* device) = nullptr;
};

/// The back ends in this build. Of those that can reach the same GPU, the fastest comes first.
std::span<const Backend> backends();

/// For a back end that numbers its devices: the index of device `which`. Throws if that device does
/// not exist or cannot be used.
size_t number_among(std::span<const Candidate> candidates, const std::string& which);

}  // namespace knap::runtime
