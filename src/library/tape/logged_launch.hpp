#pragma once

#include "library/tape/action.hpp"
#include "library/tape/kernel_gradient.hpp"

namespace knap::library::tape {

inline int64_t items_of(const detail::Shape& shape) {
  return shape.count.sizes.product() * shape.size.sizes.product();
}

/// Runs the kernel that logs in place of the launch's own, and returns the log.
UntypedSpan run_logged(StreamRef where, runtime::Launch launch, const std::vector<Use>& uses,
                       KernelGradient& gradient);

}  // namespace knap::library::tape
