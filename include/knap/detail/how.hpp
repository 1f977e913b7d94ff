#pragma once

#include "knap/detail/here.hpp"
#include "knap/options.hpp"

namespace knap {
class Stream;
}

namespace knap::detail {

class StreamState;

/// The last argument of an array call, if it is given one, with the user's line.
struct How : Here {
  How(Here here) : Here(here) {}
  How(Math mode, Here here = Here::current()) : Here(here), math(mode) {}
  How(const Stream& on, Here here = Here::current()) : How(Math::precise, on, here) {}
  How(Math mode, const Stream& on, Here here = Here::current());

  Math math = Math::precise;
  /// Null for the main one.
  StreamState* stream = nullptr;
};

}  // namespace knap::detail
