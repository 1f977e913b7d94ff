// Sharing memory and streams with code that uses CUDA, OpenCL or Vulkan itself. Nothing is copied.
#pragma once

#include <mutex>

#include "knap/stream.hpp"

// The vendors' own handle types point to these, so their headers are not needed here.
// NOLINTBEGIN(bugprone-reserved-identifier)
struct CUctx_st;
struct CUstream_st;
struct _cl_command_queue;
struct _cl_context;
struct _cl_device_id;
struct _cl_mem;
struct VkBuffer_T;
struct VkDevice_T;
struct VkInstance_T;
struct VkPhysicalDevice_T;
struct VkQueue_T;
// NOLINTEND(bugprone-reserved-identifier)

namespace knap::native {

/// Whatever keeps wrapped memory alive. knap drops it once the spans are gone and their work is
/// done.
using Owner = std::shared_ptr<const void>;

/// A device's number and its primary context, which is the CUDA runtime's.
struct CudaDevice {
  int ordinal;
  CUctx_st* context;
};

/// A device and the context that knap uses it in.
struct OpenClDevice {
  _cl_context* context;
  _cl_device_id* device;
};

/// A span's first element is `offset` bytes into the buffer.
struct OpenClBuffer {
  _cl_mem* buffer = nullptr;
  size_t offset = 0;
};

/// All of knap's queues are of the one family.
struct VulkanDevice {
  VkInstance_T* instance;
  VkPhysicalDevice_T* physical_device;
  VkDevice_T* device;
  uint32_t queue_family;
};

/// knap submits from threads of its own, so hold the mutex while you do.
struct VulkanQueue {
  VkQueue_T* queue;
  std::mutex* mutex;
};

/// A span's first element is `offset` bytes into the buffer, at this device address.
struct VulkanBuffer {
  VkBuffer_T* buffer = nullptr;
  uint64_t offset = 0;
  uint64_t address = 0;
};

}  // namespace knap::native

namespace knap::detail {

UntypedSpan wrap_pointer(DeviceState& device, const void* data, int64_t count, const Layout& layout,
                         native::Owner owner, SourceLocation here);
UntypedSpan wrap_buffer(DeviceState& device, _cl_mem* buffer, const Layout& layout,
                        SourceLocation here);

/// The stream that the caller will use a handle on, and the caller's line.
struct UsedOn : SourceLocation {
  UsedOn(SourceLocation here) : SourceLocation(here) {}
  UsedOn(const Stream& on, SourceLocation here = SourceLocation::current())
      : SourceLocation(here), stream(&on.knap_state()) {}

  /// Null for the main one.
  StreamState* stream = nullptr;
};

void* pointer_to(const UntypedSpan& span, bool is_writable, UsedOn on);
native::OpenClBuffer opencl_buffer_of(const UntypedSpan& span, UsedOn on);
native::VulkanBuffer vulkan_buffer_of(const UntypedSpan& span, UsedOn on);

}  // namespace knap::detail

namespace knap::native {

/// Your `count` elements as a span: in the host's memory for `cpu` and `check`, and for `cuda` in
/// any that CUDA allocated. Without an owner, keep them until the work on them is done.
template <class T>
Span<T> wrap(const Device& dev, T* data, detail::Size count, Owner owner = {}) {
  return Span<T>(detail::wrap_pointer(dev.knap_state(), data, count.value,
                                      detail::layout_of<std::remove_const_t<T>>(), std::move(owner),
                                      count.here));
}

/// As many elements as fit in a buffer of the device's context, which the span retains.
template <class T>
Span<T> wrap(const Device& dev, _cl_mem* buffer,
             detail::SourceLocation here = detail::SourceLocation::current()) {
  return Span<T>(detail::wrap_buffer(dev.knap_state(), buffer,
                                     detail::layout_of<std::remove_const_t<T>>(), here));
}

/// A `Stream` whose work goes to yours, which must outlive it. Null is CUDA's default stream.
Stream wrap_cuda_stream(const Device& dev, CUstream_st* stream,
                        detail::SourceLocation here = detail::SourceLocation::current());
/// The same for an in-order queue of the device's context.
Stream wrap_opencl_queue(const Device& dev, _cl_command_queue* queue,
                         detail::SourceLocation here = detail::SourceLocation::current());
/// A `Device` that works in your context, which it retains for good.
Device wrap_opencl_device(OpenClDevice device,
                          detail::SourceLocation here = detail::SourceLocation::current());

// Each of the rest throws for a device of another API. knap keeps owning the handle.

CudaDevice cuda(const Device& dev, detail::SourceLocation here = detail::SourceLocation::current());
CUstream_st* cuda(const Stream& stream,
                  detail::SourceLocation here = detail::SourceLocation::current());
OpenClDevice opencl(const Device& dev,
                    detail::SourceLocation here = detail::SourceLocation::current());
_cl_command_queue* opencl(const Stream& stream,
                          detail::SourceLocation here = detail::SourceLocation::current());
VulkanDevice vulkan(const Device& dev,
                    detail::SourceLocation here = detail::SourceLocation::current());
/// It first submits the stream's work so far.
VulkanQueue vulkan(const Stream& stream,
                   detail::SourceLocation here = detail::SourceLocation::current());

/// The address of the first element on `cpu`, `check` or `cuda`. Like the next two it takes the
/// stream that you will use it on, if that is not the main one.
template <class T, int Rank>
T* pointer(const Span<T, Rank>& span, detail::UsedOn on = detail::SourceLocation::current()) {
  return static_cast<T*>(detail::pointer_to(span.knap_span(), !std::is_const_v<T>, on));
}

template <class T, int Rank>
OpenClBuffer opencl(const Span<T, Rank>& span,
                    detail::UsedOn on = detail::SourceLocation::current()) {
  return detail::opencl_buffer_of(span.knap_span(), on);
}

template <class T, int Rank>
VulkanBuffer vulkan(const Span<T, Rank>& span,
                    detail::UsedOn on = detail::SourceLocation::current()) {
  return detail::vulkan_buffer_of(span.knap_span(), on);
}

}  // namespace knap::native
