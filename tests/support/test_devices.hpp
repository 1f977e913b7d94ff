#pragma once

#include <knap/device.hpp>
#include <string>
#include <vector>

namespace knap::test {

/// Every device present that compiles its kernels, each narrower CPU target, and "c".
std::vector<std::string> compiled_device_names();

/// `Device::open`, or for "c" a device that builds that target as strict C11, with undefined
/// behaviour trapped, and runs it, or for "metal" the stand-in. "cuda-as-sm_60" runs that
/// architecture's PTX.
Device open_test_device(const std::string& name);

}  // namespace knap::test
