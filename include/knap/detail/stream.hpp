// The type-erased interface to the copies that a `Stream` queues.
#pragma once

#include "knap/device.hpp"

namespace knap::runtime {
class QueueEvent;
}  // namespace knap::runtime

namespace knap::detail {

class RecordingState;

/// Makes a stream its device's main stream for this thread, and returns the one that was set
/// before. Null restores the usual.
StreamState* exchange_main_stream(StreamState* stream);

/// These queue a copy between pinned memory and a span, and do not wait.
void upload_later(StreamState& stream, const PinnedSlice& from, const UntypedSpan& to,
                  const Layout& layout, SourceLocation here);
void download_later(StreamState& stream, const UntypedSpan& from, const PinnedSlice& to,
                    const Layout& layout, SourceLocation here);
/// Queues a copy between spans. Waits if the spans are on different devices.
void copy_span(StreamState& stream, const UntypedSpan& from, const UntypedSpan& to,
               const Layout& layout, SourceLocation here);

}  // namespace knap::detail
