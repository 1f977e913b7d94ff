// `tune`, which chooses the fastest of several configurations and remembers the choice on disk.
#pragma once

#include <span>

#include "knap/detail/tune.hpp"
#include "knap/device.hpp"

namespace knap {

/// Returns the candidate for which the work that `queue_work(candidate)` queues has the lowest
/// median time. A candidate is a number, or any other type that a `Var` can hold.
///
/// `tune` records each candidate's work as `Device::record` does, times replays of that work, and
/// restores the buffers that the work wrote. Timing waits for the device. A candidate that does not
/// fit the device is skipped. The winner is stored for this name, these candidates and this kind of
/// device, and a later call returns the stored winner without timing.
///
/// Throws if there are no candidates, if none fits the device, or if the work fails or waits.
template <detail::Storable T, std::invocable<const T&> Work>
T tune(const Device& dev, const std::string& name, const std::vector<T>& candidates,
       Work queue_work, detail::Caller here = {});

// Implementation. Nothing below this line is part of the interface.

template <detail::Storable T, std::invocable<const T&> Work>
T tune(const Device& dev, const std::string& name, const std::vector<T>& candidates,
       Work queue_work, detail::Caller here) {
  // Each candidate needs an address, which the elements of a std::vector<bool> lack.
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
