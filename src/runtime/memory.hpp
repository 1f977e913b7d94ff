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

/// As `allocate`, for memory that queued work will write before anything reads it. While work is
/// recorded, it may be a block that earlier work in the recording has finished with.
Window allocate_scratch(Where where, int64_t element_size, Extents extents, Here here);

/// Throws if the stream is another device's.
void check_stream(Where where, Here here);
/// Queues zeros for a window that has no gaps, and perhaps on to the next multiple of 4 bytes.
void clear(Where where, const Window& window, Here here);

}  // namespace knap::detail
