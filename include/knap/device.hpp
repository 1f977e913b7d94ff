// `Device`, which allocates memory, and compiles and launches kernels.
#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "knap/buffer.hpp"
#include "knap/detail/device.hpp"
#include "knap/kernel.hpp"
#include "knap/pinned.hpp"

namespace knap {

class Recording;
class Stream;

/// Facts about a compiled kernel, from `Device::compile`.
struct KernelInfo {
  /// A work-group whose size is a multiple of this wastes no lanes.
  int preferred_group_size = 1;
  /// The largest work-group in which the compiled kernel can run.
  int max_group_size = 1;
  /// Registers per work-item, or 0 if the device does not report them.
  int registers = 0;
  /// Bytes of shared memory per work-group.
  int64_t shared_bytes = 0;
};

/// A handle to a GPU, the CPU or the check device. Copies, and devices opened by the same name,
/// refer to the same device. Any thread may use a device.
///
/// Work runs in the order in which it is queued. A member waits for the device only if its comment
/// says so, except that `cpu` and `check` finish all work before they return. If queued work fails,
/// the next wait throws the `Error`.
class Device {
 public:
  /// Opens the device that the variable KNAP_DEVICE names, or else the fastest device present.
  /// Throws if that device cannot be opened.
  static Device open(detail::Caller here = {});
  /// Opens a device by name, and throws if that device is unknown or cannot be opened. Names:
  /// - "cuda", "vulkan", "opencl" and "opencl+spirv", optionally with a number, as in "cuda:1";
  /// - "cpu", or a CPU target such as "cpu:x86-64-v3";
  /// - "check", optionally with a subgroup size, as in "check:16".
  static Device open(std::string_view name, detail::Caller here = {});

  /// The name that opens this device, such as "cuda:0".
  const std::string& name() const;
  /// The hardware's own name.
  const std::string& description() const;
  /// The target that kernels are compiled for, with the limits of this device.
  const Target& target() const;

  /// A new buffer with one to eight extents, whose elements are uninitialised. Throws if an extent
  /// is negative, or if memory runs out.
  template <class T, std::integral... Rest>
  Buffer<T, 1 + sizeof...(Rest)> alloc(detail::Size first, Rest... rest) const {
    return make<T, 1 + sizeof...(Rest)>({first.value, rest...}, false, first.here);
  }

  /// Like `alloc`, but also queues work that sets every element to zero.
  template <class T, std::integral... Rest>
  Buffer<T, 1 + sizeof...(Rest)> zeros(detail::Size first, Rest... rest) const {
    return make<T, 1 + sizeof...(Rest)>({first.value, rest...}, true, first.here);
  }

  /// A new buffer with a copy of `range`, which is not needed once this returns. May wait for the
  /// main stream. Throws if memory runs out.
  template <std::ranges::input_range R>
  Buffer<std::ranges::range_value_t<R>> upload(R&& range, detail::Caller here = {}) const {
    using T = std::ranges::range_value_t<R>;
    return detail::with_array<T>(range, [&](const void* data, int64_t count) {
      Buffer<T> buffer = make<T, 1>(count, false, here);
      detail::upload(buffer.knap_span(), detail::layout_of<T>(), data, count, here);
      return buffer;
    });
  }
  template <class T>
  Buffer<T> upload(std::initializer_list<T> values, detail::Caller here = {}) const {
    return upload(std::span(values), here);
  }

  /// A new array of zeros in pinned host memory, for asynchronous copies on a `Stream`. Throws if
  /// `count` is negative, or if memory runs out.
  template <class T>
  Pinned<T> pinned(detail::Size count) const {
    return Pinned<T>(detail::pin(*state_, detail::layout_of<T>().size, count.value, count.here));
  }

  /// Queues `kernel` on the main stream. `shape` is an `Items` or a `Groups`. Pass a host value for
  /// each `Var` parameter, and a `Buffer` or `Span` for each `View`. The views may overlap.
  ///
  /// The first launch traces and compiles the kernel, and throws for any mistake in it. A launch
  /// also throws if the shape is invalid or too large, if an integer does not fit its parameter's
  /// type, or if a buffer is on another device.
  template <class Signature, class... Given>
  void launch(const Kernel<Signature>& kernel, const detail::Shape& shape,
              const Given&... given) const {
    detail::launch_typed(*state_, kernel, shape, given...);
  }

  /// Traces and compiles the variant that a launch on whole, distinct buffers would use, but
  /// launches nothing. Throws for the same mistakes in the kernel and the shape as `launch`.
  template <class Signature>
  KernelInfo compile(const Kernel<Signature>& kernel, const detail::Shape& shape) const {
    return detail::compile(*state_, kernel.knap_state(), shape);
  }

  /// Like `compile`, but only traces now, and compiles on another thread, so that several kernels
  /// can compile at once. The first launch waits for the compilation, and throws if the compilation
  /// failed.
  template <class Signature>
  void compile_ahead(const Kernel<Signature>& kernel, const detail::Shape& shape) const {
    detail::compile_ahead(*state_, kernel.knap_shared_state(), shape);
  }

  /// A new stream. Throws if the device already has 64 streams.
  Stream stream(detail::Caller here = {}) const;
  /// The stream that `launch` uses, and that array calls use by default.
  Stream main_stream() const;

  /// Calls `queue_work`, and captures the work that this thread gives the device, without running
  /// any of that work. Throws if `queue_work` waits for the device, or if this thread is already
  /// recording.
  Recording record(const std::function<void()>& queue_work, detail::Caller here = {}) const;

  /// Waits for the work of all streams. Throws if any of that work failed, or during `record`.
  void synchronize(detail::Caller here = {}) const;

  /// Calls `queue_work`, waits for the main stream, and returns how long the device took to run the
  /// work that was queued on that stream. Throws as `synchronize` does.
  std::chrono::duration<double, std::milli> time(const std::function<void()>& queue_work,
                                                 detail::Caller here = {}) const;

  /// The number of bytes in this device's live buffers.
  int64_t memory_used() const;

  /// Whether both handles refer to the same device.
  bool operator==(const Device&) const = default;

  // These only turn mistakes into advice.
  template <class Lambda, class... Given>
    requires requires { &Lambda::operator(); }
  void launch(const Lambda&, const Given&...) const
      KNAP_DETAIL_MISTAKE("launch takes a Kernel; write Kernel k{\"name\", lambda} first");
  template <class T>
  void upload(const T*, size_t) const
      KNAP_DETAIL_MISTAKE("upload takes a range; write dev.upload(std::span(pointer, count))");
  void alloc(int64_t) const KNAP_DETAIL_MISTAKE("give the element type, as in dev.alloc<float>(n)");
  void zeros(int64_t) const KNAP_DETAIL_MISTAKE("give the element type, as in dev.zeros<float>(n)");

  // For knap's own use.
  explicit Device(detail::DeviceState& state) : state_(&state) {}
  detail::DeviceState& knap_state() const { return *state_; }

 private:
  template <class T, int Rank>
  Buffer<T, Rank> make(Extents extents, bool zeroed, detail::SourceLocation here) const {
    return Buffer<T, Rank>(
        detail::allocate(*state_, detail::layout_of<T>().size, extents, zeroed, here));
  }

  detail::DeviceState* state_;
};

/// Opens and returns all usable devices, fastest first. Throws if one of them cannot be opened.
std::vector<Device> devices(detail::Caller here = {});

// Implementation. Nothing below this line is part of the interface.

template <class T, int Rank>
Device Span<T, Rank>::device(detail::Caller here) const {
  return Device(span_.device(here));
}

}  // namespace knap
