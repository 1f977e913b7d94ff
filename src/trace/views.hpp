#pragma once

#include "trace/recorder.hpp"

namespace knap::tracing {

/// The scalar type of an array of `layout`: the type of its fields, or bytes if their types differ.
Scalar array_type(const detail::Layout& layout);

/// On a CPU, prefetches the memory `bytes_ahead` past the first element of lane 0's view. The
/// address may be out of range.
void prefetch(detail::ViewId view, int bytes_ahead, bool is_for_writing);

}  // namespace knap::tracing
