// What keeps the CPU's code fast to run and quick to compile. No test asserts a time.
#include <gtest/gtest.h>

#include <knap/knap.hpp>
#include <sstream>

#include "runtime/diagnostics/slow_build.hpp"
#include "runtime/launch/kernel_state.hpp"
#include "support/errors.hpp"

namespace knap::test {
namespace {

std::string cpu_source(const auto& kernel, const auto& shape) {
  return emit(kernel, Target::parse("cpu:x86-64-v3"), shape);
}

/// The text of the first loop over items.
std::string main_loop(const std::string& source) {
  const size_t begin = source.find(" first = ", source.find("_jobs("));
  return source.substr(begin, source.find(" first = ", begin + 1) - begin);
}

TEST(CpuCode, TheInteriorOfAClampedOrWrappedKernelHasPlainLoads) {
  const Kernel blur{"blur", [](View<const float, 2> in, View<float, 2> out) {
                      const Index x = item_id(0), channel = item_id(1), n = in.extent(0);
                      out(x, channel) = in(max(x - 1, 0), channel) + in((x + 1) % n, channel);
                    }};
  for (const int channels : {1, 3}) {
    const std::string loop = main_loop(cpu_source(blur, Items{5000, channels}));
    EXPECT_TRUE(mentions(loop, {"load_f32(", "store_f32("})) << loop;
    EXPECT_EQ(loop.find("gather"), std::string::npos) << loop;
  }
}

TEST(CpuCode, OnlyADoubtfulKernelGetsAScalarSchedule) {
  const Kernel plain{"plain", [](View<float> x) { x[item_id()] *= 2; }};
  const Kernel bytes{"bytes", [](View<uint8_t> x) { x[item_id()] *= 2; }};
  EXPECT_EQ(cpu_source(plain, Items{1}).find("_scalar"), std::string::npos);
  EXPECT_TRUE(mentions(cpu_source(bytes, Items{1}), {"bytes_kernel_scalar", "omp simd"}));
}

TEST(CpuCode, AFunctionKeepsItsUniformArgumentsScalar) {
  const Function long_one{"f", [](Var<float> x, Var<float> scale) {
                            for (int i = 0; i < 300; ++i) x = x * x + scale;
                            return x;
                          }};
  const Kernel twice{"twice", [=](View<float> x, Var<float> scale) {
                       x[item_id()] = long_one(long_one(x[item_id()], scale), scale * 2);
                     }};
  EXPECT_TRUE(mentions(cpu_source(twice, Items{1}), {"f_function(vf32 arg0, float arg1,"}));
}

TEST(CpuCode, ALongKernelIsSplitAndCallsItsMathFunctions) {
  const Kernel sines{"sines", [](View<float> x) {
                       Var<float> total;
                       for (int i = 0; i < 2000; ++i) total += sin(x[item_id()] + total * i);
                       x[item_id()] = total;
                     }};
  std::istringstream lines(cpu_source(sines, Items{1}));
  int all = 0;
  int longest = 0;
  int in_function = 0;
  for (std::string line; std::getline(lines, line); ++all) {
    in_function = line == "}" ? 0 : in_function + 1;
    longest = std::max(longest, in_function);
  }
  EXPECT_LT(all, 10'000);
  EXPECT_LT(longest, 600);
}

TEST(SlowBuild, IsReportedAtTheUsersLineOnlyAfterAWhile) {
  using namespace std::chrono_literals;
  const Kernel kernel{"slow", [](View<int> x) { x[0] = 1; }};
  const auto& module = *kernel.knap_state().module_for(Target::parse("c"), {}, {});
  testing::internal::CaptureStderr();
  {
    const runtime::SlowBuildNotice notice(module, 100s);
  }
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  testing::internal::CaptureStderr();
  {
    const runtime::SlowBuildNotice notice(module, 0s);
    std::this_thread::sleep_for(500ms);
  }
  EXPECT_TRUE(mentions(testing::internal::GetCapturedStderr(), {"cpu_code_test.cpp:", "\"slow\""}));
}

}  // namespace
}  // namespace knap::test
