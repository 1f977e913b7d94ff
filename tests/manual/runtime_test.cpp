#include "manual/manual.hpp"
#include "support/folder.hpp"
#include "support/setting.hpp"

namespace knap::test {
namespace {

TEST_F(Manual, Memory) {
  const int rows = 2, cols = 5;
  const std::vector host_range{1, 2, 3};
  const std::vector other_range{7.0F, 8.0F};
#include "listings/memory.cpp.inc"
  EXPECT_EQ(host, other_range);
  EXPECT_EQ(m.read(8), 8);
  EXPECT_EQ(v.download(), host_range);
}

TEST_F(Manual, Streams) {
  const int n = 20;
  const Buffer<float> x = dev.upload(counting<float>(n));
#include "listings/streams.cpp.inc"
  EXPECT_EQ(x.download(), std::vector<float>(n));

  const Kernel advance{"advance", [](View<float> v) { v[item_id()] += 1; }};
  const Buffer<float> total = dev.alloc<float>(1);
#include "listings/replay.cpp.inc"
  EXPECT_EQ(total.read(0), 100 * n);
}

TEST_F(Manual, Bundles) {
  const Folder folder;
  const std::string path = folder.path / "app.knap";
  const std::vector<std::string> targets{"cpu:generic"};
#include "listings/bundle.cpp.inc"
  const Setting no_compiler("KNAP_CC", "none");
  EXPECT_EQ(sum(shipped.upload(counting<int>(1000))), 499'500);
}

TEST_F(Manual, Tuning) {
  const Folder folder;
  const Setting results("KNAP_TUNING_DIR", folder.path.c_str());
  const int n = 512;
  const auto in = dev.zeros<float>(n), out = dev.zeros<float>(n);
  const auto make_blur = [](int) {
    return Kernel{"blur", [](View<const float> a, View<float> b) { b[item_id()] = a[item_id()]; }};
  };
#include "listings/tuning.cpp.inc"
  EXPECT_TRUE(size >= 64 && n % size == 0);
  EXPECT_EQ(folder.files().size(), 1U);
}

TEST_F(Manual, Exchange) {
#include "listings/wrap.cpp.inc"
  EXPECT_EQ(mine, (std::vector{1.0F, 2.0F, 3.0F}));

  DLManagedTensor* theirs = to_dlpack(dev.upload({1.0F, 2.0F, 3.0F, 4.0F}).reshape(2, 2));
#include "listings/dlpack.cpp.inc"
  EXPECT_EQ(from_dlpack<float>(dev, ours).download(), (std::vector{3.0F, 7.0F}));
}

}  // namespace
}  // namespace knap::test
