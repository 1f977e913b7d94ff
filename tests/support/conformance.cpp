#include "support/conformance.hpp"

#include <algorithm>
#include <sstream>

#include "drivers/cuda/nvrtc.hpp"
#include "runtime/kernel_state.hpp"
#include "support/test_devices.hpp"

namespace knap::test {

std::vector<std::string> Conformance::device_names() {
  std::vector<std::string> names;
  if (const char* chosen = std::getenv("KNAP_TEST_DEVICES")) {
    std::istringstream list(chosen);
    for (std::string name; std::getline(list, name, ',');) names.push_back(name);
    return names;
  }
  names = compiled_device_names();
  names.insert(names.end(), {"check:1", "check:4", "check:32", "check:64", "nvrtc"});
  return names;
}

std::string Conformance::test_name(const testing::TestParamInfo<std::string>& info) {
  std::string name = info.param;
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return name;
}

Device Conformance::open(const std::string& name) {
  return open_test_device(name == "nvrtc" ? "cpu" : name);
}

#ifdef KNAP_WITH_CUDA

void Conformance::SetUp() {}

void Conformance::compile_for_gpus(detail::KernelState& kernel, const detail::Shape& shape) {
  for (const auto& [arch, any_views] : {std::pair{75, false}, {90, false}, {100, true}}) {
    const Target target = Target::parse("cuda:sm_" + std::to_string(arch));
    const std::string text = detail::emit(kernel, target, shape, any_views);
    try {
      EXPECT_FALSE(cuda::compile_cuda(text, arch, {}).empty());
    } catch (const runtime::DriverError& error) {
      ADD_FAILURE() << error.what() << text;
    }
  }
}

#else

void Conformance::SetUp() {
  if (GetParam() == "nvrtc") GTEST_SKIP() << "knap was built without the CUDA toolkit";
}

void Conformance::compile_for_gpus(detail::KernelState&, const detail::Shape&) {}

#endif

INSTANTIATE_TEST_SUITE_P(On, Conformance, testing::ValuesIn(Conformance::device_names()),
                         Conformance::test_name);

}  // namespace knap::test
