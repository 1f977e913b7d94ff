// Shares memory and streams with code that calls CUDA, OpenCL or Vulkan directly. No function here
// copies elements or waits for the device. Each throws an `Error` if the device uses another API.
#pragma once

#include <mutex>

#include "knap/detail/native.hpp"
#include "knap/stream.hpp"

// The vendors' handles are pointers to these structs, so the vendors' headers are not needed.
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

/// Memory, streams and handles of CUDA, OpenCL and Vulkan.
namespace knap::native {

/// An object that keeps wrapped memory alive. knap releases the owner once the spans are gone and
/// their work has finished.
using Owner = std::shared_ptr<const void>;

/// A CUDA device's ordinal and its primary context, which the CUDA runtime also uses.
struct CudaDevice {
  int ordinal;        ///< As for `cudaSetDevice`.
  CUctx_st* context;  ///< A `CUcontext`.
};

/// An OpenCL device, and the context in which knap uses it.
struct OpenClDevice {
  _cl_context* context;   ///< A `cl_context`.
  _cl_device_id* device;  ///< A `cl_device_id`.
};

/// The OpenCL buffer behind a span. The span's first element is `offset` bytes into the buffer.
struct OpenClBuffer {
  _cl_mem* buffer = nullptr;  ///< A `cl_mem`.
  size_t offset = 0;          ///< In bytes.
};

/// The handles of a Vulkan device. All of knap's queues belong to `queue_family`.
struct VulkanDevice {
  VkInstance_T* instance;               ///< A `VkInstance`.
  VkPhysicalDevice_T* physical_device;  ///< A `VkPhysicalDevice`.
  VkDevice_T* device;                   ///< A `VkDevice`.
  uint32_t queue_family;                ///< The index of the queue family.
};

/// The Vulkan queue behind a stream. Hold `mutex` while you submit, because knap also submits from
/// its own threads.
struct VulkanQueue {
  VkQueue_T* queue;   ///< A `VkQueue`.
  std::mutex* mutex;  ///< Guards submissions to the queue.
};

/// The Vulkan buffer behind a span. The span's first element is `offset` bytes into the buffer, and
/// has the device address `address`.
struct VulkanBuffer {
  VkBuffer_T* buffer = nullptr;  ///< A `VkBuffer`.
  uint64_t offset = 0;           ///< In bytes.
  uint64_t address = 0;          ///< A `VkDeviceAddress`.
};

/// A span of your `count` elements at `data`. On `cpu` and `check` that is host memory, and on
/// `cuda` any memory that CUDA allocated. Without an `owner`, keep the memory alive until the work
/// on it has finished. Throws if `count` is negative, or if `data` is misaligned, or null with
/// elements to hold.
template <class T>
Span<T> wrap(const Device& dev, T* data, detail::Size count, Owner owner = {}) {
  return Span<T>(detail::wrap_pointer(dev.knap_state(), data, count.value,
                                      detail::layout_of<std::remove_const_t<T>>(), std::move(owner),
                                      count.here));
}

/// A span of as many elements as fit in `buffer`, which must belong to the device's context. The
/// span retains the buffer. Throws if `buffer` is null.
template <class T>
Span<T> wrap(const Device& dev, _cl_mem* buffer, detail::Caller here = {}) {
  return Span<T>(detail::wrap_buffer(dev.knap_state(), buffer,
                                     detail::layout_of<std::remove_const_t<T>>(), here));
}

/// A `Stream` that queues its work on your CUDA stream, which must outlive the `Stream`. Null means
/// CUDA's default stream. Throws if the device already has 64 streams.
Stream wrap_cuda_stream(const Device& dev, CUstream_st* stream, detail::Caller here = {});

/// The same for an in-order OpenCL queue of the device's context. Also throws if `queue` is null.
Stream wrap_opencl_queue(const Device& dev, _cl_command_queue* queue, detail::Caller here = {});

/// A separate `Device` that works in your OpenCL context, and retains that context until the
/// program ends. Throws if a handle is null, or if the context cannot be used.
Device wrap_opencl_device(OpenClDevice device, detail::Caller here = {});

// The handles behind knap's objects. knap keeps ownership of each.

/// The device's ordinal and context.
CudaDevice cuda(const Device& dev, detail::Caller here = {});

/// The stream's `cudaStream_t`.
CUstream_st* cuda(const Stream& stream, detail::Caller here = {});

/// The device's `cl_context` and `cl_device_id`.
OpenClDevice opencl(const Device& dev, detail::Caller here = {});

/// The stream's `cl_command_queue`.
_cl_command_queue* opencl(const Stream& stream, detail::Caller here = {});

/// The device's Vulkan handles.
VulkanDevice vulkan(const Device& dev, detail::Caller here = {});

/// Submits the commands that the stream has batched, and returns its queue. Call this before each
/// of your own submissions.
VulkanQueue vulkan(const Stream& stream, detail::Caller here = {});

/// The address of the span's first element, on `cpu`, `check` or `cuda`. `on` is the `Stream` on
/// which you will use the memory, and defaults to the main stream. knap makes that stream wait
/// until a new buffer is ready, and does not reuse the memory while your work on that stream may
/// need it.
template <class T, int Rank>
T* pointer(const Span<T, Rank>& span, detail::ConsumerStream on = {}) {
  return static_cast<T*>(detail::pointer_to(span.knap_span(), !std::is_const_v<T>, on));
}

/// The span's `cl_mem` and offset. `on` is the same as for `pointer`.
template <class T, int Rank>
OpenClBuffer opencl(const Span<T, Rank>& span, detail::ConsumerStream on = {}) {
  return detail::opencl_buffer_of(span.knap_span(), on);
}

/// The span's `VkBuffer`, offset and device address. `on` is the same as for `pointer`.
template <class T, int Rank>
VulkanBuffer vulkan(const Span<T, Rank>& span, detail::ConsumerStream on = {}) {
  return detail::vulkan_buffer_of(span.knap_span(), on);
}

}  // namespace knap::native
