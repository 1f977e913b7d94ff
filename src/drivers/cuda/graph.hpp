#pragma once

#include "drivers/cuda/queue.hpp"

namespace knap::cuda {

/// The context must be current.
std::unique_ptr<runtime::Replay> replay_of(const Context& context, Owned<CUgraph> graph);

}  // namespace knap::cuda
