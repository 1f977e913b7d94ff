#pragma once

#include "platform/process.hpp"
#include "runtime/driver.hpp"
#include "runtime/interop/foreign.hpp"
#include "runtime/launch/program_cache.hpp"
#include "runtime/memory/memory.hpp"
#include "runtime/memory/pool.hpp"
#include "runtime/observer.hpp"

namespace knap::runtime {

/// One variant of a kernel on one device.
struct BuiltKernel {
  std::shared_ptr<const ir::Module> module;
  bool uses_log;
  std::shared_ptr<Program> program;
};

}  // namespace knap::runtime

namespace knap::detail {

/// An open device. It is never destroyed, so that buffers and kernels may outlive `main`.
class DeviceState {
 public:
  DeviceState(std::string device_name, std::unique_ptr<runtime::Driver> opened)
      : name(std::move(device_name)),
        driver(std::move(opened)),
        streams(*this),
        pool(*driver, streams),
        deferred_releases(streams),
        programs(*driver) {}

  static DeviceState& make(std::string name, std::unique_ptr<runtime::Driver> opened);

  /// Runs `work`, and reports a driver's failure at the user's line.
  template <class Work>
  decltype(auto) at(SourceLocation here, Work&& work) {
    try {
      return work(*driver);
    } catch (const SystemError& error) {
      ir::fail(here, "on {}: {}", name, error.what());
    }
  }

  /// Returns `stream`, or the main stream if it is null. Throws if the stream is another device's.
  StreamState& own_stream(StreamState* stream, SourceLocation here) const;
  /// This thread's, which is the first of `streams` except in a call from Python.
  StreamState& main_stream() const;
  /// Returns a stream that is not in use. If `borrowed` is not null, the stream wraps that native
  /// stream of the caller's.
  std::shared_ptr<StreamState> take_stream(void* borrowed, SourceLocation here);
  /// Waits for these streams, writes what they printed, and throws the first fault.
  void wait(runtime::StreamSet chosen, SourceLocation here);
  /// Arranges to wait for the device at exit, so that unreported output and faults are not lost.
  void wait_at_exit();
  /// A vendor's driver does not survive a `fork`.
  bool is_usable() const;

  const std::string name;
  const std::unique_ptr<runtime::Driver> driver;
  runtime::Streams streams;
  runtime::Pool pool;
  runtime::DeferredReleases deferred_releases;
  runtime::ProgramCache programs;

 private:
  std::atomic<bool> waits_at_exit_ = false;
  const int forks_ = platform::fork_count();
};

/// The memory of a `Buffer`, which its spans share.
struct Allocation {
  Allocation(DeviceState& owner, runtime::Pool::Block block, int64_t size, SourceLocation here)
      : device(owner), address(block.address), bytes(size), made(here), earlier(block.pending) {}
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation() {
    if (foreign) {
      device.deferred_releases.drop_after(users, std::move(foreign->owner));
    } else if (address != 0) {
      device.pool.release({address, users == 0 ? earlier : device.streams.pending_on(users)},
                          bytes);
    }
  }

  DeviceState& device;
  const runtime::Address address;  // 0 if it is empty
  const int64_t bytes;
  const SourceLocation made;
  /// The work that a stream must wait for before its first use of the memory: that of the block's
  /// previous owner, or the work that made the array.
  runtime::PendingWork earlier;
  std::atomic<runtime::StreamSet> users = 0;
  /// The size of the elements that the memory was allocated for, or 0 if it is foreign.
  int64_t element_size = 0;
  /// Set if knap does not own the memory.
  std::unique_ptr<runtime::ForeignMemory> foreign;
  /// Another library has been given a handle with which it can write the memory.
  std::atomic<bool> is_lent = false;
  std::atomic<bool> is_watched = false;
  std::mutex watchers_mutex;
  std::vector<std::weak_ptr<runtime::Watcher>> watchers;
};

/// The memory of a `Pinned`, which its slices share.
struct PinnedMemory {
  PinnedMemory(DeviceState& owner, std::unique_ptr<runtime::PinnedBlock> pinned)
      : device(owner), block(std::move(pinned)) {}
  PinnedMemory(const PinnedMemory&) = delete;
  PinnedMemory& operator=(const PinnedMemory&) = delete;
  ~PinnedMemory() { device.streams.wait_for(device.streams.pending_on(users)); }

  DeviceState& device;
  const std::unique_ptr<runtime::PinnedBlock> block;
  std::atomic<runtime::StreamSet> users = 0;
};

}  // namespace knap::detail
