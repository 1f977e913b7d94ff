// Store-to-load forwarding for slots: which value a read of a slot is known to give.
#pragma once

#include "ir/regions.hpp"

namespace knap::analysis {

/// For a `get`, an earlier value that it equals, if one is known. Any other value maps to itself.
ir::PerValue<ir::Value> find_forwarded_values(const ir::Function& function);

}  // namespace knap::analysis
