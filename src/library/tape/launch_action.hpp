#pragma once

#include "library/tape/action.hpp"
#include "library/tape/following.hpp"

namespace knap::library::tape {

/// Returns the action, and its spans. Throws if the launch would silently lose a derivative.
std::pair<std::shared_ptr<Action>, Spans> launch_action(detail::DeviceState& device,
                                                        runtime::Launch launch, Blocks& blocks,
                                                        Mode mode);

}  // namespace knap::library::tape
