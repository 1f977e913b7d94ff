// Which device is chosen, and what is said of those that fall short.
#include "runtime/devices/discovery.hpp"

#include <knap/knap.hpp>

#include "runtime/devices/device_state.hpp"
#include "support/errors.hpp"

namespace knap::test {
namespace {

using Kind = runtime::Candidate::Kind;

TEST(Discovery, TheCpuComesBeforeSoftwareDrivers) {
  const std::vector<runtime::DeviceInfo> all = runtime::enumerate_devices();
  const auto cpu = std::ranges::find(all, Device::open("cpu").name(), &runtime::DeviceInfo::name);
  ASSERT_NE(cpu, all.end());
  for (auto each = all.begin(); each != cpu; ++each)
    EXPECT_LE(each->kind, Kind::integrated_gpu) << each->name;
  for (auto each = cpu + 1; each != all.end(); ++each)
    EXPECT_GE(each->kind, Kind::software) << each->name;
}

TEST(Discovery, ADeviceWithoutSpirvIsRefusedByName) {
  for (const runtime::DeviceInfo& each : runtime::enumerate_devices()) {
    if (!each.name.starts_with("opencl+spirv:") || each.problem.empty()) continue;
    const Device plain = Device::open("opencl" + each.name.substr(each.name.find(':')));
    EXPECT_ERROR_HERE(Device::open(each.name), plain.description(), "does not have SPIR-V");
    return;
  }
  GTEST_SKIP() << "there is no OpenCL device that lacks SPIR-V";
}

}  // namespace
}  // namespace knap::test
