#pragma once

#include <knap/knap.hpp>

#include "support/errors.hpp"

namespace knap::test {

class CheckDevice : public testing::Test {
 protected:
  /// What the check device says of one launch of `body`.
  template <class Body, class... Arguments>
  std::string report(Body body, const detail::Shape& shape, const Arguments&... arguments) {
    dev.launch(Kernel{"buggy", body}, shape, arguments...);
    return error_of([&] { dev.synchronize(); });
  }

  Buffer<int> ints(int count) const { return dev.zeros<int>(count); }

  static constexpr const char* no_report = "nothing was thrown";
  Device dev = Device::open("check");
};

}  // namespace knap::test

/// The report begins at the line that is tagged `bug`, and has all the parts.
#define EXPECT_BUG(report, ...)       \
  EXPECT_TRUE(::knap::test::mentions( \
      "^" + (report),                 \
      {"^" + ::knap::test::line_tagged("bug") + ": in kernel \"buggy\": ", __VA_ARGS__}))
