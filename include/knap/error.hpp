#pragma once

#include <stdexcept>

namespace knap {

/// Every failure in knap. The text gives the user's `file:line`, what was wrong and what to do.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace knap
