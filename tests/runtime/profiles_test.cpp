// What knap makes of GPUs that are not here.
#include "support/profiles.hpp"

#include <gtest/gtest.h>

#include "library/policies/families.hpp"
#include "runtime/devices/discovery.hpp"

#if defined(KNAP_WITH_OPENCL) && defined(KNAP_WITH_VULKAN)
#include <spirv/unified1/spirv.hpp>

#include "drivers/opencl/adapter.hpp"
#include "drivers/vulkan/patch_spirv.hpp"

namespace knap::test {
namespace {

struct Profiled {
  runtime::DeviceInfo info;
  Target target;
};

class Profiles : public testing::Test {
 public:
  void SetUp() override {
    try {
      opencl::Adapter::all();
      vulkan::Adapter::all();
    } catch (const SystemError& error) {
      GTEST_SKIP() << error.what();
    }
  }

  static Profiled seen(const std::string& profile, Dialect dialect = Dialect::opencl) {
    if (const auto stand_in = stand_in_for_opencl(profile)) {
      const opencl::Adapter& one = opencl::Adapter::all()[0];
      return {{profile, one.kind(), one.problem(dialect), one.drawback(dialect)},
              one.target(dialect, profile)};
    }
    const auto stand_in = stand_in_for_vulkan(profile, Fidelity::describes);
    const vulkan::Adapter one(vulkan::Adapter::all()[0]->handle);
    return {{profile, one.kind(), one.problem(), one.drawback()}, one.target(profile)};
  }

  static std::string chosen(std::vector<std::string> profiles) {
    return runtime::choose_device(
        profiles.size() + 1,
        [&](size_t i) {
          return std::vector{i < profiles.size()
                                 ? seen(profiles[i]).info
                                 : runtime::DeviceInfo{"cpu", runtime::Candidate::Kind::cpu, ""}};
        },
        [](const std::string&) { return ""; });
  }
};

TEST_F(Profiles, EachHasItsSubgroupsGroupsAndPolicies) {
  for (const auto& [profile, lanes, group, family] : {std::tuple{"mi210", 64, 1024, "AMD"},
                                                      {"rx7900", 32, 1024, "AMD"},
                                                      {"rx6700-rusticl", 1, 1024, "AMD"},
                                                      {"a770", 16, 1024, "Intel"},
                                                      {"uhd630", 16, 256, "Intel"},
                                                      {"rx7900-radv", 32, 1024, "AMD"},
                                                      {"vega-radv", 64, 1024, "AMD"},
                                                      {"a770-anv", 16, 1024, "Intel"},
                                                      {"m2", 32, 1024, "Apple"}}) {
    const auto [info, target] = seen(profile);
    EXPECT_EQ(info.problem, "") << profile;
    EXPECT_EQ(target.subgroup_size, lanes) << profile;
    EXPECT_EQ(target.max_group_size, group) << profile;
    EXPECT_EQ(library::family_of(target).name, family) << profile;
    EXPECT_FALSE(features_of(target).groups_progress) << profile;
  }
}

TEST_F(Profiles, FeaturesAreTakenOneByOne) {
  EXPECT_EQ(seen("a770", Dialect::spirv).target.subgroup_size, 16);
  EXPECT_NE(seen("mi210", Dialect::spirv).info.problem, "");
  EXPECT_LE(limits_of(seen("mi210").target).max_grid_x * 1024, int64_t{UINT32_MAX});
  EXPECT_EQ(features_of(seen("a770").target).device_fence, DeviceFence::opencl_3);
  EXPECT_EQ(features_of(seen("rx6700-rusticl").target).device_fence, DeviceFence::none);
  const Target intel = seen("a770-anv").target;
  EXPECT_TRUE(intel.has_64_bit_atomics && !features_of(intel).has_shared_64_bit_atomics);
  EXPECT_TRUE(features_of(intel).converts_float16);
  EXPECT_TRUE(features_of(seen("rx7900-radv").target).converts_float16);
  EXPECT_FALSE(seen("m2").target.has_double || seen("m2").target.has_64_bit_atomics);
}

TEST_F(Profiles, EarlyRusticlIsRefusedOnACpu) {
  EXPECT_NE(seen("cpu-rusticl-22").info.problem.find("before Mesa 25"), std::string::npos);
  const auto [info, target] = seen("cpu-rusticl-25");
  EXPECT_EQ(info.problem, "");
  EXPECT_TRUE(needs(target, Workaround::opaque_float_zeros));
}

TEST_F(Profiles, AFloatModeIsSetForAllWidthsThatShareIt) {
  const auto widths = [](const char* profile, spv::ExecutionMode mode) {
    const auto stand_in = stand_in_for_vulkan(profile, Fidelity::describes);
    const vulkan::Adapter one(vulkan::Adapter::all()[0]->handle);
    ir::Module module;
    module.math = Math::reproducible;
    const std::array<uint32_t, 8> bare{spv::MagicNumber,
                                       0x10500,
                                       0,
                                       2,
                                       0,
                                       3 << spv::WordCountShift | spv::OpExecutionMode,
                                       1,
                                       spv::ExecutionModeContractionOff};
    const std::vector<uint32_t> words =
        vulkan::patch_spirv({reinterpret_cast<const char*>(bare.data()), sizeof(bare)}, one,
                            one.target(profile), module);
    std::vector<uint32_t> found;
    for (size_t at = 5; at < words.size(); at += words[at] >> spv::WordCountShift) {
      if ((words[at] & spv::OpCodeMask) == spv::OpExecutionMode && words[at + 2] == mode)
        found.push_back(words[at + 3]);
    }
    return found;
  };
  using Bits = std::vector<uint32_t>;
  EXPECT_EQ(widths("rx7900-radv", spv::ExecutionModeDenormPreserve), (Bits{16, 32, 64}));
  EXPECT_EQ(widths("a770-anv", spv::ExecutionModeDenormPreserve), (Bits{32, 64}));
  EXPECT_EQ(widths("a770-anv", spv::ExecutionModeRoundingModeRTE), (Bits{16, 32, 64}));
  EXPECT_EQ(widths("m2", spv::ExecutionModeDenormPreserve), Bits{});
}

TEST_F(Profiles, TheFasterDriverOrTheCpuIsChosen) {
  EXPECT_EQ(chosen({"rx7900", "rx7900-radv"}), "rx7900");
  EXPECT_EQ(chosen({"rx6700-rusticl", "rx7900-radv"}), "rx7900-radv");
  EXPECT_EQ(chosen({"uhd630"}), "cpu");
  EXPECT_EQ(chosen({"uhd630", "a770-anv"}), "a770-anv");
  EXPECT_EQ(chosen({"m2"}), "m2");
}

}  // namespace
}  // namespace knap::test
#endif
