#pragma once

#include <span>

#include "knap/device.hpp"

namespace knap {
namespace detail {

size_t tune(DeviceState& device, const std::string& name, const Layout& layout,
            std::span<const void* const> candidates, const std::function<void(size_t)>& queue_work,
            SourceLocation here);

}  // namespace detail

/// The candidate for which the work that `queue_work(candidate)` queues is fastest. That work is
/// recorded and then timed, and leaves all buffers as they were. A candidate that does not fit the
/// device is skipped. The winner is remembered for this name, these candidates and this kind of
/// device. A candidate is a number, or anything else that a `Var` can hold.
template <detail::Storable T, std::invocable<const T&> Work>
T tune(const Device& dev, const std::string& name, const std::vector<T>& candidates,
       Work queue_work, detail::SourceLocation here = detail::SourceLocation::current()) {
  // Each has an address of its own, which a vector's bools do not.
  std::vector<std::array<T, 1>> own;
  std::vector<const void*> addresses;
  own.reserve(candidates.size());
  for (const T& each : candidates)
    addresses.push_back(own.emplace_back(std::array<T, 1>{each}).data());
  const auto queue_one = [&](size_t i) { queue_work(std::as_const(own[i][0])); };
  return own[detail::tune(dev.knap_state(), name, detail::layout_of<T>(), addresses, queue_one,
                          here)][0];
}

}  // namespace knap
