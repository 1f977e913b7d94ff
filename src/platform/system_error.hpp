#pragma once

#include <stdexcept>

namespace knap {

/// A failure of the operating system or of a driver. The runtime catches it and throws an `Error`
/// that has the user's line.
class SystemError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace knap
