// The exception that knap throws.
#pragma once

#include <stdexcept>

namespace knap {

/// Every failure that knap reports. `what()` starts with the `file:line` of your call, and says
/// what was wrong and what to do. The device stays usable, except after an invalid memory access on
/// a GPU.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace knap
