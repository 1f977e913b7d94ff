// Finding the devices that are present, and opening them by name.
#pragma once

#include "runtime/driver.hpp"

namespace knap::runtime {

/// A device, or a whole back end that has none.
struct Sighting {
  std::string name;
  Candidate::Kind kind;
  /// Why it cannot be used, if it cannot.
  std::string problem;
};

/// What every back end finds, best first.
std::vector<Sighting> survey();

}  // namespace knap::runtime
