// The type-erased form of `tune`.
#pragma once

#include <span>

#include "knap/device.hpp"

namespace knap::detail {

/// Returns the index of the fastest candidate. `queue_work` takes the index of a candidate.
size_t tune(DeviceState& device, const std::string& name, const Layout& layout,
            std::span<const void* const> candidates, const std::function<void(size_t)>& queue_work,
            SourceLocation here);

}  // namespace knap::detail
