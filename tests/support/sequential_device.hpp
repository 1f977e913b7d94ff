#pragma once

#include <knap/device.hpp>

namespace knap::test {

/// A device that builds target `c` as strict C11, with undefined behaviour trapped, and runs it.
Device sequential_device();

}  // namespace knap::test
