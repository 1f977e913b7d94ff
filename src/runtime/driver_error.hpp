#pragma once

#include <stdexcept>

namespace knap::runtime {

/// A failure that the runtime has yet to put at the user's line.
class DriverError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace knap::runtime
