// The type-erased interface to wrapped memory and to the native handles of spans.
#pragma once

#include <memory>

#include "knap/stream.hpp"

struct _cl_mem;  // NOLINT(bugprone-reserved-identifier)

namespace knap::native {
struct OpenClBuffer;
struct VulkanBuffer;
}  // namespace knap::native

namespace knap::detail {

UntypedSpan wrap_pointer(DeviceState& device, const void* data, int64_t count, const Layout& layout,
                         std::shared_ptr<const void> owner, SourceLocation here);
UntypedSpan wrap_buffer(DeviceState& device, _cl_mem* buffer, const Layout& layout,
                        SourceLocation here);

/// The stream on which the caller will use a handle, together with the caller's line.
struct ConsumerStream : SourceLocation {
  ConsumerStream(SourceLocation here = SourceLocation::current()) : SourceLocation(here) {}
  ConsumerStream(const Stream& on, Caller here = {})
      : SourceLocation(here), stream(&on.knap_state()) {}

  /// Null for the main stream.
  StreamState* stream = nullptr;
};

void* pointer_to(const UntypedSpan& span, bool is_writable, ConsumerStream on);
native::OpenClBuffer opencl_buffer_of(const UntypedSpan& span, ConsumerStream on);
native::VulkanBuffer vulkan_buffer_of(const UntypedSpan& span, ConsumerStream on);

}  // namespace knap::detail
