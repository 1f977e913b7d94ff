#pragma once

#include "trace/recorder.hpp"

namespace knap::trace {

/// The type to declare an array of `layout` with: that of its fields, or bytes if they differ.
Scalar array_type(const detail::Layout& layout);

/// On a CPU: asks for the memory so far past a view's first element in lane 0. It may be out of
/// range.
void prefetch(detail::ViewId view, int bytes_ahead, bool is_for_writing);

}  // namespace knap::trace
