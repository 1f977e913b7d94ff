#pragma once

#include "knap/detail/here.hpp"
#include "knap/options.hpp"

namespace knap::detail {

/// The last argument of an array call, if it is given one, with the user's line.
struct How : Here {
  How(Here here) : Here(here) {}
  How(Math mode, Here here = Here::current()) : Here(here), math(mode) {}

  Math math = Math::precise;
};

}  // namespace knap::detail
