// What happens at a program's end, across a fork, and without the standard streams.
#include <sys/wait.h>
#include <unistd.h>

#include <knap/knap.hpp>

#include "runtime/devices/discovery.hpp"
#include "support/errors.hpp"
#include "support/folder.hpp"

namespace knap::test {
namespace {

class Process : public testing::Test {
 public:
  Process() { GTEST_FLAG_SET(death_test_style, "threadsafe"); }
};

TEST_F(Process, AFaultThatNothingWaitsForFailsTheProgram) {
  const auto run = [] {
    Device::open("cpu").launch(Kernel{"doubt", [] { assert_(false, "never so"); }}, Items{1});
    std::exit(0);
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(EXIT_FAILURE), "never so");
}

TEST_F(Process, MayEndWhileADriverIsStillCompiling) {
  const Folder cold;
  const auto run = [&](const std::string& name) {
    setenv("POCL_CACHE_DIR", cold.path.c_str(), 1);
    setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);
    sort(Device::open(name).zeros<float>(900));
    std::exit(0);
  };
  const std::vector<runtime::DeviceInfo> found =
      runtime::enumerate_devices(std::array<std::string_view, 2>{"opencl", "vulkan"});
  if (std::ranges::count(found, "", &runtime::DeviceInfo::problem) == 0)
    GTEST_SKIP() << "there is no OpenCL or Vulkan device";
  for (const runtime::DeviceInfo& each : found) {
    if (!each.problem.empty()) continue;
    EXPECT_EXIT(run(each.name), testing::ExitedWithCode(0), "") << each.name;
  }
}

TEST_F(Process, NeedsNoStandardStreams) {
  const auto run = [] {
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    setvbuf(stdout, nullptr, _IONBF, 0);
    const Device dev = Device::open("check");
    dev.launch(Kernel{"warned",
                      [] {
                        if_(item_id() == 0, [] {});
                        print("lost");
                      }},
               Items{1});
    dev.synchronize();
    std::exit(0);
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), "");
}

TEST_F(Process, AChildDoesNotRepeatItsParentsLines) {
  const Device dev = Device::open("cpu");
  const Kernel say{"say", [](Var<int> k) { print("line {}", k); }};
  testing::internal::CaptureStdout();
  dev.launch(say, Items{1}, 1);
  const pid_t child = fork();
  if (child == 0) {
    dev.launch(say, Items{1}, 2);
    dev.synchronize();
    _exit(0);
  }
  waitpid(child, nullptr, 0);
  dev.synchronize();
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "line 2\nline 1\n");
}

}  // namespace
}  // namespace knap::test
