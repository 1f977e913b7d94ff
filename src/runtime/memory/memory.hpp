// The little that the library needs of the runtime, beyond the public API.
#pragma once

#include "knap/device.hpp"

namespace knap::detail {

/// Null for a span of no device.
DeviceState* device_of(const UntypedSpan& span);
DeviceState* device_of(const StreamState& stream);
/// Of a window's first element.
uint64_t address_of(const UntypedSpan& span);
/// Of one device. It goes by address, since the same memory can be wrapped twice.
bool may_overlap(const UntypedSpan& a, const UntypedSpan& b);

/// As `allocate`, for memory that queued work will write before anything reads it. While work is
/// recorded, it may be a block that earlier work in the recording has finished with.
UntypedSpan allocate_scratch(StreamRef where, int64_t element_size, Extents extents,
                             SourceLocation here);

/// Throws if the stream is another device's.
void check_stream(StreamRef where, SourceLocation here);
/// Queues zeros for a window that has no gaps, and perhaps on to the next multiple of 4 bytes.
void clear(StreamRef where, const UntypedSpan& span, SourceLocation here);

}  // namespace knap::detail
