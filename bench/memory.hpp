#pragma once

#include <bit>

#include "runtime/device_state.hpp"

namespace knap::bench {

/// Peers work in knap's own buffers, so that both sides get the same alignment and pages.
template <class T, int Rank>
T* memory_of(const Span<T, Rank>& span) {
  return std::bit_cast<T*>(detail::address_of(span.knap_window()));
}

}  // namespace knap::bench
