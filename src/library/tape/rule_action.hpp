// The actions that are not launches.
#pragma once

#include "library/tape/action.hpp"
#include "library/tape/following.hpp"

namespace knap::library::tape {

/// `work` writes the outputs, in memory of its own choice. If it is empty, they are written
/// already. Without a `backward`, the outputs are constants.
std::pair<std::shared_ptr<Action>, Spans> rule_action(Rule rule, std::function<void()> work,
                                                      Blocks& blocks, const CallOptions& options);

/// For places that a custom rule has written, and does not name as outputs. No gradient may reach
/// one that is active.
std::shared_ptr<Action> stray_action(const std::vector<Use>& writes, SourceLocation here);

std::shared_ptr<Action> clear_action(const Place& place, SourceLocation here);

}  // namespace knap::library::tape
