// The kernel that reverses the interior of a stencil. It changes only the twins that are gathered.
#pragma once

#include "library/tape/stencil.hpp"

namespace knap::library::tape {

/// The kernel has the launch's shape. Its arguments are, in order:
/// - those of the launch, with its views as they were before it, and the log;
/// - for each twin: the owned elements if it is gathered, or else the twin if the launch writes its
/// view;
/// - the interior's margin in each dimension;
/// - the long steps of the shifts.
void record_gather_kernel(Recorder& r, const KernelSource& source, const ReversePlan& plan,
                          const GatherTraits& traits);

}  // namespace knap::library::tape
