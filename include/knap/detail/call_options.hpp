#pragma once

#include "knap/detail/source_location.hpp"
#include "knap/options.hpp"

namespace knap {
class Stream;
}

namespace knap::detail {

class StreamState;

/// The last argument of an array call, if it is given one, with the user's line.
struct CallOptions : SourceLocation {
  CallOptions(SourceLocation here) : SourceLocation(here) {}
  CallOptions(Math mode, SourceLocation here = SourceLocation::current())
      : SourceLocation(here), math(mode) {}
  CallOptions(const Stream& on, SourceLocation here = SourceLocation::current())
      : CallOptions(Math::precise, on, here) {}
  CallOptions(Math mode, const Stream& on, SourceLocation here = SourceLocation::current());

  Math math = Math::precise;
  /// Null for the main one.
  StreamState* stream = nullptr;
};

}  // namespace knap::detail
