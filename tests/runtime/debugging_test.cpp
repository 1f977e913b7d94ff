// The environment variables for finding a mistake.
#include <filesystem>
#include <knap/knap.hpp>
#include <set>

#include "platform/files.hpp"
#include "support/errors.hpp"
#include "support/setting.hpp"

namespace knap::test {
namespace {

auto overrun(const std::string& name = "overrun") {
  return Kernel{name, [](View<int> x) {
                  x[item_id()] = 1;  // stores
                }};
}

TEST(Debugging, KnapCheckedChecksEveryKernel) {
  const Setting checked("KNAP_CHECKED", "1");
  const Device dev = Device::open("cpu");
  const auto x = dev.zeros<int>(4);
  dev.launch(overrun(), Items{5}, x);
  EXPECT_TRUE(mentions(error_of([&] { x.download(); }), {line_tagged("stores"), "arg0[4]"}));
  EXPECT_EQ(x.download(), std::vector(4, 1));
}

TEST(Debugging, KnapDebugPutsTheUsersLinesInTheSource) {
  const Target h100 = Target::parse("cuda:sm_90");
  EXPECT_FALSE(mentions(emit(overrun(), h100, Items{1}), {"#line"}));
  const Setting debug("KNAP_DEBUG", "1");
  const std::string where = line_tagged("stores");
  EXPECT_TRUE(mentions(emit(overrun(), h100, Items{1}),
                       {"--generate-line-info",
                        "#line " + where.substr(where.rfind(':') + 1) + " \"" __FILE__ "\""}));
}

TEST(Debugging, KnapDumpWritesInsideItsFolder) {
  const std::filesystem::path folder = testing::TempDir() + "knap dump " + std::to_string(getpid());
  const Setting dump("KNAP_DUMP", folder);
  const Setting passes("KNAP_DUMP_PASSES", "1");
  const Setting verify("KNAP_VERIFY", "1");
  const Device dev = Device::open("cpu");
  dev.launch(overrun("../odd name"), Items{1}, dev.alloc<int>(1));
  std::multiset<std::string> endings;
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    EXPECT_TRUE(file.path().filename().string().starts_with("odd_name-") && file.file_size() > 0);
    const std::string name = file.path().filename();
    const std::string ending = name.substr(name.find('.'));
    endings.insert(ending);
    const std::string text = platform::read_file(file.path(), 1 << 24);
    if (ending == ".traced.ir") {
      EXPECT_TRUE(mentions(text, {"launch_id", "bounds"}));
    }
    if (ending == ".passes.ir") {
      EXPECT_TRUE(mentions(text, {"after contract, ", " ms\n", "after legalise, "}));
    }
  }
  EXPECT_EQ(endings, (std::multiset<std::string>{".c", ".lowered.ir", ".passes.ir", ".traced.ir"}));
  std::filesystem::remove_all(folder);
}

TEST(Debugging, KnapDumpNamesAFolderThatCannotBeWritten) {
  const Setting dump("KNAP_DUMP", "/dev/null/dump");
  EXPECT_ERROR_HERE(Device::open("cpu").compile(overrun("lost"), Items{1}), "/dev/null/dump");
}

TEST(Debugging, AFaultThatNobodyWaitsForIsReportedAtExit) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto program = [] {
    const Device dev = Device::open("check");
    dev.launch(overrun(), Items{2}, dev.alloc<int>(1));
    std::exit(0);
  };
  EXPECT_EXIT(program(), testing::ExitedWithCode(1), "at exit: .*out of range");
}

}  // namespace
}  // namespace knap::test
