#pragma once

namespace knap::platform {

/// Asks the system, once, to let this process use Intel's tile registers. They make a signal's
/// stack frame larger, so a process that needs none should not ask.
bool may_use_amx();

}  // namespace knap::platform
