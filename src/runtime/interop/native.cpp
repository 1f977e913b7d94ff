// `knap::native`: exposes the APIs' own handles, and wraps a caller's memory, streams and contexts.
#include "knap/native.hpp"

#include "runtime/devices/discovery.hpp"
#include "runtime/streams/command.hpp"

namespace knap {
namespace {

using runtime::Api;

/// Returns the device's driver, or throws if its API is not among `apis`.
runtime::Driver& driver_with(std::initializer_list<Api> apis, std::string_view what,
                             const detail::DeviceState& device, detail::SourceLocation here) {
  if (std::ranges::count(apis, device.driver->api) == 0)
    ir::fail(here, "{} has no {}", device.name, what);
  return *device.driver;
}

template <class Handles>
Handles handles_of(const Device& dev, Api api, std::string_view what, detail::SourceLocation here) {
  return std::any_cast<Handles>(driver_with({api}, what, dev.knap_state(), here).handles());
}

template <class Handles>
Handles handles_of(const Stream& stream, Api api, std::string_view what,
                   detail::SourceLocation here) {
  detail::StreamState& state = stream.knap_state();
  driver_with({api}, what, state.device, here);
  return state.device.at(
      here, [&](runtime::Driver&) { return std::any_cast<Handles>(state.queue->handles()); });
}

/// The caller's own work counts as the stream's, so that the memory is not reused while in use.
template <class Handles>
Handles handles_of(const detail::UntypedSpan& span, std::initializer_list<Api> apis,
                   std::string_view what, detail::ConsumerStream on, bool is_writable = true) {
  if (span.memory == nullptr) return {};
  detail::DeviceState& device = span.memory->device;
  driver_with(apis, what, device, on);
  if (span.memory->address == 0) return {};
  detail::StreamState& stream = device.own_stream(on.stream, on);
  if (runtime::Observer* observer = runtime::observer_for(device))
    observer->lend({device, &stream}, span, is_writable, on);
  if (is_writable) span.memory->is_lent = true;
  return device.at(on, [&](runtime::Driver& driver) {
    runtime::note_use(stream, span.memory, is_writable);
    return std::any_cast<Handles>(driver.handles_at(address_of(span)));
  });
}

detail::UntypedSpan in_a_row(int64_t count, const detail::Layout& layout) {
  return {.memory = nullptr, .element_size = layout.size, .extents = {count}};
}

constexpr std::string_view pointers = "pointers; those are for cpu, check and cuda";

}  // namespace

detail::UntypedSpan detail::wrap_pointer(DeviceState& device, const void* data, int64_t count,
                                         const Layout& layout, native::Owner owner,
                                         SourceLocation here) {
  driver_with({Api::host, Api::cuda}, pointers, device, here);
  UntypedSpan span = runtime::foreign_span(device, data, 0, in_a_row(count, layout), layout, here);
  span.memory->foreign->owner = std::move(owner);
  return span;
}

detail::UntypedSpan detail::wrap_buffer(DeviceState& device, _cl_mem* buffer, const Layout& layout,
                                        SourceLocation here) {
  driver_with({Api::opencl}, "OpenCL buffers", device, here);
  if (buffer == nullptr) ir::fail(here, "the buffer is null");
  const int64_t bytes =
      device.at(here, [&](runtime::Driver& driver) { return driver.size_of(buffer); });
  return runtime::foreign_span(device, buffer, 0, in_a_row(bytes / layout.size, layout), layout,
                               here);
}

void* detail::pointer_to(const UntypedSpan& span, bool is_writable, ConsumerStream on) {
  void* first = handles_of<void*>(span, {Api::host, Api::cuda}, pointers, on, is_writable);
  if (is_writable && span.size() > 0) {
    const auto [begin, end] = span.bytes();
    span.memory->device.driver->assume_written(span.memory->address + begin, end - begin);
  }
  return first;
}

native::OpenClBuffer detail::opencl_buffer_of(const UntypedSpan& span, ConsumerStream on) {
  return handles_of<native::OpenClBuffer>(span, {Api::opencl}, "OpenCL buffers", on);
}

native::VulkanBuffer detail::vulkan_buffer_of(const UntypedSpan& span, ConsumerStream on) {
  return handles_of<native::VulkanBuffer>(span, {Api::vulkan}, "Vulkan buffers", on);
}

namespace native {

Stream wrap_cuda_stream(const Device& dev, CUstream_st* stream, detail::Caller here) {
  driver_with({Api::cuda}, "CUDA streams", dev.knap_state(), here);
  auto* const legacy_default = std::bit_cast<CUstream_st*>(uintptr_t{1});
  return Stream(dev.knap_state().take_stream(stream == nullptr ? legacy_default : stream, here));
}

Stream wrap_opencl_queue(const Device& dev, _cl_command_queue* queue, detail::Caller here) {
  driver_with({Api::opencl}, "OpenCL queues", dev.knap_state(), here);
  if (queue == nullptr) ir::fail(here, "the queue is null");
  return Stream(dev.knap_state().take_stream(queue, here));
}

Device wrap_opencl_device(OpenClDevice device, detail::Caller here) {
  if (device.context == nullptr || device.device == nullptr)
    ir::fail(here, "the context or the device is null");
  return Device(runtime::open_in_context("opencl", device.context, device.device, here));
}

CudaDevice cuda(const Device& dev, detail::Caller here) {
  return handles_of<CudaDevice>(dev, Api::cuda, "CUDA context", here);
}

CUstream_st* cuda(const Stream& stream, detail::Caller here) {
  return handles_of<CUstream_st*>(stream, Api::cuda, "CUDA streams", here);
}

OpenClDevice opencl(const Device& dev, detail::Caller here) {
  return handles_of<OpenClDevice>(dev, Api::opencl, "OpenCL context", here);
}

_cl_command_queue* opencl(const Stream& stream, detail::Caller here) {
  return handles_of<_cl_command_queue*>(stream, Api::opencl, "OpenCL queues", here);
}

VulkanDevice vulkan(const Device& dev, detail::Caller here) {
  return handles_of<VulkanDevice>(dev, Api::vulkan, "Vulkan device", here);
}

VulkanQueue vulkan(const Stream& stream, detail::Caller here) {
  return handles_of<VulkanQueue>(stream, Api::vulkan, "Vulkan queues", here);
}

}  // namespace native
}  // namespace knap
