// The interface between `Device` and the runtime: allocation, compilation and launches.
#pragma once

#include "knap/buffer.hpp"
#include "knap/kernel.hpp"
#include "knap/pinned.hpp"

namespace knap {
class Device;
struct KernelInfo;
}  // namespace knap

namespace knap::detail {

class DeviceState;
class StreamState;

/// A device and one of its streams. A null stream means the main stream.
struct StreamRef {
  StreamRef(DeviceState& owner, StreamState* chosen = nullptr) : device(owner), stream(chosen) {}
  DeviceState& device;
  StreamState* stream;
};

/// The type-erased forms of the members of `Device`.
PinnedSlice pin(DeviceState& device, int64_t element_size, int64_t count, SourceLocation here);
void compile_ahead(DeviceState& device, const std::shared_ptr<KernelState>& kernel,
                   const Shape& shape);
UntypedSpan allocate(StreamRef where, int64_t element_size, Extents extents, bool zeroed,
                     SourceLocation here);
KernelInfo compile(DeviceState& device, KernelState& kernel, const Shape& shape);
/// `add(arguments, context)` must add the launch's arguments, in order.
void launch(StreamRef where, KernelState& kernel, const Shape& shape,
            void (*add)(Arguments&, const void*), const void* context);

/// `launch` with a lambda as the callback. A `std::function` would allocate on every launch.
template <class Add>
void launch_with(StreamRef where, KernelState& kernel, const Shape& shape, const Add& add) {
  const auto call = [](Arguments& all, const void* context) {
    (*static_cast<const Add*>(context))(all);
  };
  launch(where, kernel, shape, call, &add);
}

/// Checks the arguments against the kernel's parameters, and launches the kernel.
template <class... Parameters, class... Given>
void launch_typed(StreamRef where, const Kernel<void(Parameters...)>& kernel, const Shape& shape,
                  const Given&... given) {
  static_assert(sizeof...(Parameters) == sizeof...(Given),
                "knap: a launch takes one argument for each of the kernel's parameters");
  if constexpr (sizeof...(Parameters) == sizeof...(Given) && ValidParameters<Parameters...>) {
    launch_with(where, kernel.knap_state(), shape, [&]([[maybe_unused]] Arguments& all) {
      (Parameter<std::remove_cvref_t<Parameters>>::pass(all, given), ...);
    });
  }
}

/// Deals out the devices of the kind that `Device::open()` chooses, round-robin by `turn`.
Device device_in_turn(int turn, SourceLocation here);

}  // namespace knap::detail
