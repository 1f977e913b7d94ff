#include "platform/control_groups.hpp"

#include <gtest/gtest.h>

#include <fstream>

#include "support/folder.hpp"

namespace knap::test {
namespace {

TEST(ControlGroups, TheLowestLimitOfAnyAncestorHoldsInEitherVersion) {
  const Folder root;
  const auto put = [&](const std::string& name, const char* text) {
    std::filesystem::create_directories((root.path / name).parent_path());
    std::ofstream(root.path / name) << text << '\n';
  };
  EXPECT_EQ(platform::container_cores(root.path), INT64_MAX);

  put("proc/self/cgroup", "0::/pod/job");
  put("sys/fs/cgroup/pod/job/cpu.max", "max 100000");
  put("sys/fs/cgroup/pod/job/memory.max", "max");
  EXPECT_EQ(platform::container_cores(root.path), INT64_MAX);
  EXPECT_EQ(platform::container_memory_bytes(root.path), INT64_MAX);
  put("sys/fs/cgroup/pod/cpu.max", "250000 100000");
  put("sys/fs/cgroup/memory.max", "4096");
  EXPECT_EQ(platform::container_cores(root.path), 3);
  EXPECT_EQ(platform::container_memory_bytes(root.path), 4096);

  put("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/job\n3:memory:/job");
  put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1");
  put("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000");
  put("sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "50000");
  put("sys/fs/cgroup/cpu/job/cpu.cfs_period_us", "100000");
  put("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "8192");
  EXPECT_EQ(platform::container_cores(root.path), 1);
  EXPECT_EQ(platform::container_memory_bytes(root.path), 8192);
}

}  // namespace
}  // namespace knap::test
