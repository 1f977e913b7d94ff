#pragma once

#include "trace/recorder.hpp"

namespace knap::trace {

/// The type to declare an array of `layout` with: that of its fields, or bytes if they differ.
Scalar array_type(const detail::Layout& layout);

}  // namespace knap::trace
