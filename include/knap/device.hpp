#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "knap/buffer.hpp"
#include "knap/kernel.hpp"
#include "knap/pinned.hpp"

namespace knap {

class Recording;
class Stream;

/// What `Device::compile` found out.
struct KernelInfo {
  /// Group sizes that are multiples of this waste no lanes.
  int preferred_group_size = 1;
  /// The largest group that the compiled kernel can run in.
  int max_group_size = 1;
  /// Registers for each item; 0 where the device does not say.
  int registers = 0;
  /// Shared memory for each group.
  int64_t shared_bytes = 0;
};

namespace detail {

class DeviceState;
class StreamState;

/// A device, and one of its streams or null for the main one.
struct StreamRef {
  StreamRef(DeviceState& owner, StreamState* chosen = nullptr) : device(owner), stream(chosen) {}
  DeviceState& device;
  StreamState* stream;
};

PinnedSlice pin(DeviceState& device, int64_t element_size, int64_t count, SourceLocation here);
void compile_ahead(DeviceState& device, const std::shared_ptr<KernelState>& kernel,
                   const Shape& shape);
UntypedSpan allocate(StreamRef where, int64_t element_size, Extents extents, bool zeroed,
                     SourceLocation here);
KernelInfo compile(DeviceState& device, KernelState& kernel, const Shape& shape);
/// `add(arguments, context)` gives the arguments.
void launch(StreamRef where, KernelState& kernel, const Shape& shape,
            void (*add)(Arguments&, const void*), const void* context);

/// The same with a lambda. A `std::function` would allocate.
template <class Add>
void launch_with(StreamRef where, KernelState& kernel, const Shape& shape, const Add& add) {
  const auto call = [](Arguments& all, const void* context) {
    (*static_cast<const Add*>(context))(all);
  };
  launch(where, kernel, shape, call, &add);
}

template <class... Parameters, class... Given>
void launch_typed(StreamRef where, const Kernel<void(Parameters...)>& kernel, const Shape& shape,
                  const Given&... given) {
  static_assert(sizeof...(Parameters) == sizeof...(Given),
                "knap: a launch takes one argument for each of the kernel's parameters");
  launch_with(where, kernel.knap_state(), shape, [&]([[maybe_unused]] Arguments& all) {
    (Parameter<std::remove_cvref_t<Parameters>>::pass(all, given), ...);
  });
}

}  // namespace detail

/// A GPU or the CPU. Work is queued and runs in order. Copies, and devices opened by the same
/// name, are the same device, and any thread may use it.
class Device {
  using SourceLocation = detail::SourceLocation;

 public:
  /// The device that KNAP_DEVICE names, or else the fastest one present.
  static Device open(SourceLocation here = SourceLocation::current());
  /// "cuda", "vulkan", "opencl" or "opencl+spirv", perhaps with a number as in "cuda:1"; "cpu" or
  /// a CPU target such as "cpu:x86-64-v3"; or "check", perhaps with a subgroup size as in
  /// "check:16".
  static Device open(std::string_view name, SourceLocation here = SourceLocation::current());

  /// The name that opens this device, such as "cuda:0".
  const std::string& name() const;
  /// The hardware's own name.
  const std::string& description() const;
  /// What kernels are compiled for here.
  const Target& target() const;

  /// A new array whose elements start unwritten.
  template <class T, std::integral... Rest>
  Buffer<T, 1 + sizeof...(Rest)> alloc(detail::Size first, Rest... rest) const {
    return make<T, 1 + sizeof...(Rest)>({first.value, rest...}, false, first.here);
  }

  /// A new array of zeros.
  template <class T, std::integral... Rest>
  Buffer<T, 1 + sizeof...(Rest)> zeros(detail::Size first, Rest... rest) const {
    return make<T, 1 + sizeof...(Rest)>({first.value, rest...}, true, first.here);
  }

  /// A new array that holds a copy of the range.
  template <std::ranges::input_range R>
  auto upload(R&& range, SourceLocation here = SourceLocation::current()) const {
    using T = std::ranges::range_value_t<R>;
    return detail::with_array<T>(range, [&](const void* data, int64_t count) {
      Buffer<T> buffer = make<T, 1>(count, false, here);
      detail::upload(buffer.knap_span(), detail::layout_of<T>(), data, count, here);
      return buffer;
    });
  }
  template <class T>
  Buffer<T> upload(std::initializer_list<T> values,
                   SourceLocation here = SourceLocation::current()) const {
    return upload(std::span(values), here);
  }

  /// A new array of zeros on the host, for a `Stream` to copy to and from.
  template <class T>
  Pinned<T> pinned(detail::Size count) const {
    return Pinned<T>(detail::pin(*state_, detail::layout_of<T>().size, count.value, count.here));
  }

  /// Queues the kernel over `Items` or `Groups`, with a host value for each `Var` parameter and a
  /// `Buffer` or `Span` for each `View`.
  template <class Signature, class... Given>
  void launch(const Kernel<Signature>& kernel, const detail::Shape& shape,
              const Given&... given) const {
    detail::launch_typed(*state_, kernel, shape, given...);
  }

  /// Builds the kernel as a launch on whole, distinct buffers would, without launching it.
  template <class Signature>
  KernelInfo compile(const Kernel<Signature>& kernel, const detail::Shape& shape) const {
    return detail::compile(*state_, kernel.knap_state(), shape);
  }

  /// The same on another thread, so that several kernels compile at once. It traces now; the first
  /// launch waits for the rest, and throws if that failed.
  template <class Signature>
  void compile_ahead(const Kernel<Signature>& kernel, const detail::Shape& shape) const {
    detail::compile_ahead(*state_, kernel.knap_shared_state(), shape);
  }

  /// A new stream.
  Stream stream(SourceLocation here = SourceLocation::current()) const;
  /// The stream of `launch`, and of array calls that are given none.
  Stream main_stream() const;

  /// Captures the work that `queue_work` gives this device on this thread, and runs none of it.
  Recording record(const std::function<void()>& queue_work,
                   SourceLocation here = SourceLocation::current()) const;

  /// Waits for the work of all streams, and throws if any of it failed.
  void synchronize(SourceLocation here = SourceLocation::current()) const;

  /// How long the device takes over what `queue_work` gives the main stream. It waits for that
  /// work.
  std::chrono::duration<double, std::milli> time(
      const std::function<void()>& queue_work,
      SourceLocation here = SourceLocation::current()) const;

  /// The bytes in this device's live buffers.
  int64_t memory_used() const;

  bool operator==(const Device&) const = default;

  explicit Device(detail::DeviceState& state) : state_(&state) {}
  detail::DeviceState& knap_state() const { return *state_; }

 private:
  template <class T, int Rank>
  Buffer<T, Rank> make(Extents extents, bool zeroed, SourceLocation here) const {
    return Buffer<T, Rank>(
        detail::allocate(*state_, detail::layout_of<T>().size, extents, zeroed, here));
  }

  detail::DeviceState* state_;
};

/// The devices present, fastest first.
std::vector<Device> devices(detail::SourceLocation here = detail::SourceLocation::current());

namespace detail {

/// As `Device::open`, but each turn takes the next of the devices that are like that one.
Device device_in_turn(int turn, SourceLocation here);

}  // namespace detail

}  // namespace knap
