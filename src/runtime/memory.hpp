// The little that the library needs of the runtime, beyond the public API.
#pragma once

#include "knap/device.hpp"

namespace knap::detail {

/// Null for a span of no device.
DeviceState* device_of(const Window& window);
DeviceState* device_of(const StreamState& stream);
/// Of a window's first element.
uint64_t address_of(const Window& window);
/// Of one device. It goes by address, since the same memory can be wrapped twice.
bool may_overlap(const Window& a, const Window& b);

/// Throws if the stream is another device's.
void check_stream(Where where, Here here);
/// Queues zeros for a window that has no gaps, and perhaps on to the next multiple of 4 bytes.
void clear(Where where, const Window& window, Here here);

}  // namespace knap::detail
