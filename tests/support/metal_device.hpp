#pragma once

#include "runtime/driver.hpp"

namespace knap::test {

/// Builds target `metal` with Clang against a stand-in for its library, and runs it on threads with
/// its arguments laid out as the manual says.
std::unique_ptr<runtime::Driver> open_metal_stand_in();

}  // namespace knap::test
