#pragma once

#include <knap/knap.hpp>
#include <string>

namespace knap::test {

/// What the command line asks for.
struct Survey {
  Math mode = Math::precise;
  int64_t samples = 1'000'000;
  bool tries_every_float = false;
  std::string filter;
};

/// Prints the largest error of each complex function, and tells whether all are within bounds.
bool survey_complex(const Device& dev, const Survey& asked);

}  // namespace knap::test
