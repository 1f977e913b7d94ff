// The last parameter of an array call.
#pragma once

#include "knap/detail/source_location.hpp"
#include "knap/options.hpp"

namespace knap {
class Stream;
}

namespace knap::detail {

class StreamState;

/// The math mode and the stream of an array call, together with the caller's line.
struct CallOptions : SourceLocation {
  CallOptions(SourceLocation here = SourceLocation::current()) : SourceLocation(here) {}
  CallOptions(Math mode, Caller here = {}) : SourceLocation(here), math(mode) {}
  CallOptions(const Stream& on, Caller here = {}) : CallOptions(Math::precise, on, here) {}
  CallOptions(Math mode, const Stream& on, Caller here = {});

  Math math = Math::precise;
  /// Null for the main stream.
  StreamState* stream = nullptr;
};

}  // namespace knap::detail
