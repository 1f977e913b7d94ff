#include "support/conformance.hpp"

#include <algorithm>
#include <set>
#include <sstream>

#include "drivers/cuda/nvrtc.hpp"
#include "runtime/devices/device_state.hpp"
#include "runtime/devices/discovery.hpp"
#include "runtime/launch/kernel_state.hpp"
#include "runtime/launch/launch_shape.hpp"
#include "support/compile_only.hpp"
#include "support/test_devices.hpp"
#include "target/target_info.hpp"

namespace knap::test {

std::vector<std::string> Conformance::device_names() {
  std::vector<std::string> names;
  if (const char* chosen = std::getenv("KNAP_TEST_DEVICES")) {
    std::istringstream list(chosen);
    for (std::string name; std::getline(list, name, ',');) names.push_back(name);
    return names;
  }
  names = compiled_device_names();
  names.insert(names.end(), {"check:1", "check:4", "check:32", "check:64"});
  return names;
}

std::string Conformance::test_name(const testing::TestParamInfo<std::string>& info) {
  std::string name = info.param;
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return name;
}

bool Conformance::is_fast() const {
  const auto is_this_gpu = [&](const runtime::DeviceInfo& each) {
    return each.name == dev.name() && each.kind == runtime::Candidate::Kind::gpu;
  };
  return GetParam() != "nvrtc" && GetParam() != "radv" &&
         GetParam().find("-as-") == std::string::npos &&
         (dev == Device::open("cpu") ||
          std::ranges::any_of(runtime::enumerate_devices(), is_this_gpu));
}

void Conformance::skip_if_feature_is_missing(const Error& error) const {
  const auto lacks = [&](bool is_missing, const std::string& feature) {
    return is_missing &&
           std::string_view(error.what()).find("does not have " + feature) != std::string::npos;
  };
  const Target& target = dev.target();
  const Features& features = features_of(target);
  if (!lacks(!target.has_double, "double") &&
      !lacks(!target.has_64_bit_atomics, "64-bit atomics") &&
      !lacks(!features.has_shared_64_bit_atomics, "64-bit atomics in shared memory") &&
      !lacks(features.device_fence == DeviceFence::none, "atomics that order memory"))
    return;
  [&] { GTEST_SKIP() << error.what(); }();
  throw testing::AssertionException({testing::TestPartResult::kSkip, nullptr, 0, ""});
}

Device Conformance::open(const std::string& name) {
#ifdef KNAP_WITH_CUDA
  if (name == "nvrtc") {
    const cuda::Compiler must_exist({75, false});
    return open_test_device("cpu:generic");
  }
#endif
  if (name == "radv") pipelines_only();
  return open_test_device(name == "radv" ? "cpu:generic" : name);
}

void Conformance::compile_with_radv(detail::KernelState& kernel, const detail::Shape& shape) {
  runtime::Driver& driver = *pipelines_only().knap_state().driver;
  try {
    const ir::LaunchForm form =
        runtime::checked_form(shape, driver.target, kernel.definition().name);
    driver.build(*kernel.module_for(driver.target, form, shape.here),
                 runtime::variant_for(shape, driver.target));
  } catch (const ir::DoesNotFit&) {
    return;  // a test may size its kernel for the CPU
  }
}

#ifdef KNAP_WITH_CUDA

void Conformance::compile_with_nvrtc(detail::KernelState& kernel, const detail::Shape& shape) {
  for (const auto& [arch, any_views] : {std::pair{75, false}, {90, false}, {100, true}}) {
    const Target target = Target::parse("cuda:sm_" + std::to_string(arch));
    const std::string text = detail::emit(kernel, target, shape, any_views);
    static std::set<std::string> compiled;  // many tests launch one kernel many times
    if (!compiled.insert(text).second) continue;
    try {
      EXPECT_FALSE(cuda::Compiler({arch, false}).compile(text, {}).empty());
    } catch (const SystemError& error) {
      ADD_FAILURE() << error.what() << text;
    }
  }
}

#else

void Conformance::compile_with_nvrtc(detail::KernelState&, const detail::Shape&) {}

#endif

INSTANTIATE_TEST_SUITE_P(On, Conformance, testing::ValuesIn(Conformance::device_names()),
                         Conformance::test_name);

}  // namespace knap::test
