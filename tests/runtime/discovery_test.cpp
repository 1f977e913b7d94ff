// Which device is chosen, and what is said of those that fall short.
#include "runtime/devices/discovery.hpp"

#include <knap/knap.hpp>
#include <set>

#include "runtime/devices/device_state.hpp"
#include "support/errors.hpp"
#include "support/setting.hpp"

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
    EXPECT_TRUE(each->kind >= Kind::software || !each->drawback.empty()) << each->name;
}

using Listed = std::vector<std::vector<runtime::DeviceInfo>>;

std::string chosen_among(const Listed& backends, const std::set<std::string>& broken = {}) {
  return runtime::choose_device(
      backends.size(), [&](size_t i) { return backends[i]; },
      [&](const std::string& name) { return broken.contains(name) ? "it is busy" : ""; });
}

TEST(Discovery, TheDefaultIsTheBestDeviceThatCanRunAKernel) {
  const runtime::DeviceInfo cpu{"cpu:generic", Kind::cpu, ""};
  const Listed two_cards{
      {{"cuda:0", Kind::gpu, ""}, {"cuda:1", Kind::gpu, ""}}, {{"vulkan:0", Kind::gpu, ""}}, {cpu}};
  EXPECT_EQ(chosen_among(two_cards), "cuda:0");
  EXPECT_EQ(chosen_among(two_cards, {"cuda:0"}), "cuda:1");
  EXPECT_EQ(chosen_among(two_cards, {"cuda:0", "cuda:1"}), "vulkan:0");
  EXPECT_EQ(chosen_among(two_cards, {"cuda:0", "cuda:1", "vulkan:0"}), cpu.name);

  const Listed too_old{{{"cuda:0", Kind::gpu, "no NVRTC"}}, {{"opencl:0", Kind::gpu, ""}}};
  EXPECT_EQ(chosen_among(too_old), "opencl:0");

  const Listed radeon{
      {{"opencl:0", Kind::gpu, "", "no subgroups"}}, {{"vulkan:0", Kind::gpu, ""}}, {cpu}};
  EXPECT_EQ(chosen_among(radeon), "vulkan:0");
  EXPECT_EQ(chosen_among(radeon, {"vulkan:0"}), "opencl:0");

  EXPECT_EQ(chosen_among({{{"vulkan:0", Kind::integrated_gpu, ""}}, {cpu}}), "vulkan:0");
  EXPECT_EQ(chosen_among({{{"vulkan:0", Kind::integrated_gpu, "", "small"}}, {cpu}}), cpu.name);
}

TEST(Discovery, NoMoreDriversAreLoadedOnceAGpuWorks) {
  size_t asked = 0;
  const auto one_gpu = [&](size_t) {
    ++asked;
    return std::vector<runtime::DeviceInfo>{{"cuda:0", Kind::gpu, ""}};
  };
  runtime::choose_device(4, one_gpu, [](const std::string&) { return ""; });
  EXPECT_EQ(asked, 1U);
}

TEST(Discovery, ATrialSaysWhyADeviceCannotRunAKernel) {
  EXPECT_EQ(runtime::try_device("check"), "");
  const Setting none("KNAP_CC", "/no/such/compiler");
  EXPECT_TRUE(mentions(runtime::try_device("cpu:generic"), {"C compiler"}));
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
