// Store-to-load forwarding for slots: finds the value that a read of a slot is known to return.
#pragma once

#include "ir/regions.hpp"

namespace knap::analysis {

/// Maps a `get` to an earlier value that it equals, if one is known. Other values map to
/// themselves.
ir::PerValue<ir::Value> find_forwarded_values(const ir::Function& function);

}  // namespace knap::analysis
