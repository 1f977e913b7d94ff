#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace knap::bench {

/// The milliseconds that PyTorch's device takes for an expression; see torch_peer.py.
double time_in_torch(const std::array<int64_t, 4>& shape, const std::string& expression);

/// The milliseconds that Warp takes on the CPU for a case of warp_peer.py.
double time_in_warp(const std::string& name, int64_t count);

}  // namespace knap::bench
