#include "platform/files.hpp"

#include <gtest/gtest.h>

#include "support/folder.hpp"

namespace knap::test {
namespace {

TEST(Platform, AFileLockWaitsOnlyForItsOwnKeyAndNotForEver) {
  using namespace std::chrono_literals;
  const Folder folder;
  const auto wait_for = [&](uint32_t key) {
    const auto start = std::chrono::steady_clock::now();
    const platform::FileLock lock(folder.path / "locks", key, key == 7 ? 1s : 100s);
    return std::chrono::steady_clock::now() - start;
  };
  const platform::FileLock held(folder.path / "locks", 7, 0s);
  EXPECT_GE(wait_for(7), 1s);
  EXPECT_LT(wait_for(8) + wait_for(8), 100s);
}

}  // namespace
}  // namespace knap::test
