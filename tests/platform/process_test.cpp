#include "platform/process.hpp"

#include <gtest/gtest.h>

#include <filesystem>

#include "platform/system_error.hpp"
#include "platform/temporary_folder.hpp"

namespace knap::test {
namespace {

TEST(Platform, AProgramGetsItsArgumentsWithNoShellBetween) {
  const platform::TemporaryFolder folder;
  EXPECT_TRUE(platform::run_program({"echo", "$HOME; *"}, folder.path("log")));
  EXPECT_EQ(folder.read("log"), "$HOME; *\n");
  EXPECT_FALSE(platform::run_program({"false"}, folder.path("log")));
  EXPECT_THROW(platform::run_program({"no such program"}, folder.path("log")), SystemError);
  EXPECT_EQ(platform::find_program("no such program"), "");
}

TEST(Platform, ATemporaryFolderIsRemovedWithItsFiles) {
  const std::filesystem::path file = platform::TemporaryFolder().write("file", "bytes");
  EXPECT_FALSE(std::filesystem::exists(file.parent_path()));
}

}  // namespace
}  // namespace knap::test
