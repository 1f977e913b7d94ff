#include <knap/all.hpp>

#include "manual/manual.hpp"
#include "manual/tutorial.hpp"

namespace knap::test {
namespace {

#include "listings/struct_of_views.cpp.inc"

TEST_F(Manual, EveryStepOfTheTutorialGivesTheSum) {
  for (const Device& each : {dev, Device::open("cpu")}) {
    for (const tutorial::Step& step : tutorial::steps) {
      for (const uint32_t count : {0U, 20'003U}) {
        const Buffer<uint32_t> total = each.upload({99U});
        step.run(each, each.upload(counting<uint32_t>(count)), total);
        EXPECT_EQ(total.read(0), count * (count - 1) / 2) << step.name;
      }
    }
  }
  const Buffer<uint32_t> x = dev.upload({1U, 2U, 3U});
#include "listings/tutorial_fused.cpp.inc"
  EXPECT_EQ(odd_squares, 10U);
}

TEST_F(Manual, TheTutorialsMistakes) {
  const auto run = [&](auto body) {
    return after(std::vector{5}, [=](View<int> x) { body(x, item_id()); });
  };
  const auto in_loop = [](View<int> x, const Index& i) {
#include "listings/mistake_loop.cpp.inc"
  };
  const auto in_branch = [](View<int> x, const Index& i) {
#include "listings/mistake_branch.cpp.inc"
  };
  const auto returning = [](View<int> x, const Index& i) {
#include "listings/mistake_return.cpp.inc"
  };
  const auto capturing = [&] {
    const Buffer<int> x = dev.upload({1});
#include "listings/mistake_capture.cpp.inc"
    return x.read(0);
  };
  EXPECT_TRUE(mentions(error_of([&] { run(in_loop); }), {"this loop changes a C++ variable"}));
  EXPECT_TRUE(mentions(error_of([&] { run(in_branch); }), {"this branch changes a C++ variable"}));
  EXPECT_TRUE(mentions(error_of(capturing), {"was 2 when the kernel was traced"}));
  testing::internal::CaptureStderr();
  EXPECT_EQ(run(returning), std::vector{9});
  EXPECT_TRUE(mentions(testing::internal::GetCapturedStderr(), {"use else_ or return_()"}));

  dev = Device::open("cpu");
  EXPECT_EQ(run(in_loop), std::vector{2});
  EXPECT_EQ(run(in_branch), std::vector{1});
  EXPECT_EQ(capturing(), 4);
}

TEST_F(Manual, EverydayTypes) {
  const Buffer<Vec2f> points = dev.upload({Vec2f{-0.5F, 2}});
#include "listings/both_sides.cpp.inc"
  EXPECT_EQ(on_host, (Vec2f{0.5F, 0}));
  EXPECT_EQ(on_device.download()[0], on_host);
#include "listings/linalg.cpp.inc"
  EXPECT_EQ(x, (Vec2f{1, 2}));
  EXPECT_NEAR((u * diagonal(s) * transpose(v))(1, 1), 5, 1e-5);
}

TEST_F(Manual, SamplingAndTables) {
  const auto body = [](View<float> all) {
    const View<float, 2> m = all.reshape(2, 2);
    const Var<int> row = 0, col = 0, k = 2;
    Var<int> total;
#include "listings/constant_table.cpp.inc"
#include "listings/sampling.cpp.inc"
    all[1] = above, all[2] = between, all[3] = total;
  };
  EXPECT_EQ(after<float>({1, 5, 9, 13}, body), (std::vector<float>{1, 1, 6, 6}));
}

TEST_F(Manual, Kernels) {
#include "listings/kernel_options.cpp.inc"
  const Buffer<float> x = dev.upload({1.0F, 2.0F});
  dev.launch(scale, Items{2}, 3.0F, x);
  EXPECT_EQ(x.download(), (std::vector{3.0F, 6.0F}));

  const Sparse<Span> matrix{dev.upload({0, 1}), dev.upload({0}), x};
  dev.launch(
      Kernel{"first", [](Sparse<View> m, View<float> out) { out[0] = m.values[m.starts[1]]; }},
      Items{1}, matrix, x);
  EXPECT_EQ(x.read(0), 6);
}

TEST_F(Manual, ControlFlow) {
  const auto body = [](View<int> v) {
    const Var<int> x = 1, y = 2, n = 4;
    Var<int> a, k;
#include "listings/control_flow.cpp.inc"
    v[3] = 100 * a + 10 * k + next;
  };
  EXPECT_EQ(after(std::vector{1, 2, -3, 0}, body), (std::vector{4, 12, -12, 208}));
}

TEST_F(Manual, RawText) {
  const auto body = [](View<uint32_t> all) {
    const Var<uint32_t> v = all[0] + 1U;
    Var<uint32_t> total;
#include "listings/raw_text.cpp.inc"
    all[0] = total;
  };
  EXPECT_EQ(after(std::vector{4U}, body), std::vector{5U});
  EXPECT_TRUE(mentions(emit(Kernel{"raw", body}, Target::parse("cuda:sm_90"), Groups{1, 32}),
                       {"__reduce_add_sync"}));
}

TEST_F(Manual, RandomNumbers) {
  const auto drawn = after(std::vector{-1.0, 0.0}, [](View<double> out) {
    const int seed = 1;
#include "listings/random.cpp.inc"
    out[0] = x;
    out[1] = z;
  });
  EXPECT_TRUE(drawn[0] >= 0 && drawn[0] < 1 && drawn[1] != 0 && std::abs(drawn[1]) < 9.2);
}

TEST_F(Manual, Mistakes) {
#include "listings/missing_barrier.cpp.inc"
  const auto fault_with = [&](const Span<int>& x) {
    dev.launch(reverse, Groups{1, 64}, x);
    return error_of([&] { dev.synchronize(); });
  };
  EXPECT_TRUE(mentions(fault_with(dev.zeros<int>(64)),
                       {"item 0 of group 0 reads tile[63], in a data race"}));
  EXPECT_TRUE(mentions(fault_with(dev.zeros<int>(60)),
                       {"reads x[60], which is out of range for a size of 60"}));
  EXPECT_TRUE(
      mentions(fault_with(dev.alloc<int>(64)), {"reads x[0], which has never been written"}));

  const auto reporting = [](View<float> x) {
    const Index i = 0, n = 0;
#include "listings/reports.cpp.inc"
  };
  testing::internal::CaptureStdout();
  EXPECT_TRUE(
      mentions(error_of([&] { after(std::vector{0.5F}, reporting); }), {"the list is empty"}));
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "item 0 has 0.50\n");
}

TEST_F(Manual, Arrays) {
  const Buffer<float> x = dev.upload({2.0F, -1.0F, 1.0F});
  const Buffer<float> y = dev.upload({1.0F, 2.0F, 3.0F});
#include "listings/readme_arrays.cpp.inc"
  EXPECT_EQ(dot, 3);
  EXPECT_EQ(big.download(), (std::vector{1.0F, 2.0F}));
#include "listings/fused_chain.cpp.inc"
  EXPECT_EQ(energy, 5);
#include "listings/block_sums.cpp.inc"
  dev.launch(block_sums, Groups{1, 64}, x, y);
  EXPECT_EQ(y.read(0), 2);
}

TEST_F(Manual, AKernelFromCuda) {
  const Buffer<float> x = dev.upload(counting<float>(512));
#include "listings/from_cuda.cpp.inc"
  EXPECT_EQ(x.download(), tabulate<float>(512, [](int i) { return i ^ 255; }));
}

}  // namespace
}  // namespace knap::test
