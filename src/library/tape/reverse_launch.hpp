#pragma once

#include "library/tape/action.hpp"
#include "library/tape/kernel_gradient.hpp"

namespace knap::library::tape {

/// Queues the reverse of a launch, whose kept views hold what they did before it.
void run_reversed(Adjoints& adjoints, runtime::Launch launch, const UntypedSpan& log,
                  const std::vector<Use>& uses, KernelGradient& gradient,
                  const std::vector<bool>& has_gradient);

}  // namespace knap::library::tape
