#include <gtest/gtest.h>

#include <filesystem>
#include <knap/knap.hpp>

#include "compiler/bundle_targets.hpp"
#include "platform/files.hpp"
#include "target/targets.hpp"

namespace knap::test {
namespace {

TEST(Workarounds, EachHasOneRowThatNamesItsRewriteAndItsTest) {
  const std::filesystem::path tests = std::filesystem::path(__FILE__).parent_path().parent_path();
  std::string conformance;
  for (const auto& file : std::filesystem::directory_iterator(tests / "conformance"))
    conformance += platform::read_file(file.path(), 1 << 20);
  const std::string declarations =
      platform::read_file(tests / "../src/target/workarounds.hpp", 1 << 20);
  const size_t first = declarations.find("enum class Workaround");
  const std::string_view enumerators =
      std::string_view(declarations).substr(first, declarations.find('}', first) - first);
  EXPECT_EQ(std::ssize(all_workarounds()), std::ranges::count(enumerators, ','));

  size_t number = 0;
  for (const WorkaroundInfo& row : all_workarounds()) {
    EXPECT_EQ(static_cast<size_t>(row.workaround), number++) << row.fault;
    EXPECT_TRUE(std::filesystem::exists(tests / "../src" / row.rewrite)) << row.rewrite;
    EXPECT_NE(conformance.find("Conformance, " + std::string(row.test) + ")"), std::string::npos)
        << row.test;
  }
}

TEST(Workarounds, GoByDriverAndVersion) {
  const auto with = [](Dialect dialect, Vendor vendor, Version version) {
    Target target = targets::portable_target(dialect, "");
    set_driver(target, vendor, version);
    return target;
  };
  EXPECT_TRUE(needs(with(Dialect::glsl, Vendor::lavapipe, {26, 1}), Workaround::loop_cap_check));
  EXPECT_FALSE(needs(with(Dialect::glsl, Vendor::lavapipe, {26, 2}), Workaround::loop_cap_check));
  EXPECT_FALSE(needs(with(Dialect::glsl, Vendor::nvidia, {}), Workaround::loop_cap_check));
  EXPECT_TRUE(needs(with(Dialect::opencl, Vendor::pocl, {3, 0}), Workaround::unnested_barriers));
  EXPECT_TRUE(
      needs(with(Dialect::opencl, Vendor::pocl, {7, 0}), Workaround::pocl_work_group_method));
  EXPECT_FALSE(needs(with(Dialect::spirv, Vendor::nvidia, {}), Workaround::hidden_loop_bounds));
}

TEST(Workarounds, ABundleHasThoseOfEveryDriver) {
  const auto vulkan = compiler::BundleTarget::parse("vulkan");
  if (!vulkan) FAIL() << "there is no such target";
  EXPECT_TRUE(needs(vulkan->target, Workaround::hidden_narrow_values));
  EXPECT_TRUE(needs(vulkan->target, Workaround::widening_by_packing));
  EXPECT_FALSE(needs(vulkan->target, Workaround::loop_cap_check));
  EXPECT_FALSE(needs(vulkan->target, Workaround::unnested_barriers));
}

TEST(Targets, ACopyIsEqualUntilItsInformationChanges) {
  const Target original = Target::parse("cuda:sm_90");
  Target copy = original;
  EXPECT_EQ(copy, Target::parse("cuda:sm_90"));
  edit_info(copy).features.has_fma = false;
  EXPECT_NE(copy, original);
  EXPECT_TRUE(features_of(original).has_fma);
}

}  // namespace
}  // namespace knap::test
