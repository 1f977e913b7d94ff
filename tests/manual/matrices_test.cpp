#include "support/matrices.hpp"
#include "manual/gemm_tutorial.hpp"
#include "manual/manual.hpp"

namespace knap::test {
namespace {

TEST_F(Manual, EveryStepOfTheSecondTutorialGivesTheProduct) {
  const auto a = random_array<bfloat16, 2>(dev, {130, 72}, 1),
             b = random_array<bfloat16, 2>(dev, {72, 24}, 2);
  for (const tutorial::GemmStep& step : tutorial::gemm_steps) {
    const auto c = dev.alloc<bfloat16>(130, 24);
    step.run(dev, a, b, c);
    EXPECT_EQ(
        largest_error(doubles_of(c), product_on_host(doubles_of(a), doubles_of(b), 1, 130, 24, 72)),
        0)
        << step.name;
  }
}

TEST_F(Manual, MatmulAndAttention) {
  const auto x = random_array<float16, 2>(dev, {20, 40}, 1), y = dev.alloc<float16>(20, 30);
  const auto quantised = random_array<int8_t, 2>(dev, {40, 30}, 2);
  const auto scales = dev.upload(std::vector(30, 2.0F)), bias = dev.upload(std::vector(30, 3.0F));
#include "listings/matmul.cpp.inc"
  std::vector<double> wanted = product_on_host(doubles_of(x), doubles_of(quantised), 1, 20, 30, 40);
  for (double& each : wanted) each = std::max(2 * each + 3, 0.0);
  EXPECT_EQ(largest_error(doubles_of(y), wanted), 0);

  const auto q = dev.zeros<float>(1, 1, 2, 1), k = dev.zeros<float>(1, 1, 4, 1);
  const auto v = dev.upload({1.0F, 2.0F, 6.0F, 7.0F}).reshape(1, 1, 4, 1);
#include "listings/attention.cpp.inc"
  EXPECT_LT(largest_error(doubles_of(mixed), {3, 4}), 1e-6);
}

TEST_F(Manual, Tiles) {
  const auto left = random_array<float16, 2>(dev, {70, 20}, 1, false),
             right = random_array<float16, 2>(dev, {9, 20}, 2, false);
  const auto result = dev.alloc<float>(70, 9);
  const Kernel kernel{"listing",
                      [](View<const float16, 2> a, View<const float16, 2> b, View<float, 2> out) {
#include "listings/tiles.cpp.inc"
                      }};
  dev.launch(kernel, Groups{2, 128}, left, right, result);
  const auto identity = tabulate<double>(81, [](int i) { return i % 10 == 0; });
  EXPECT_LT(largest_error(doubles_of(result),
                          attention_on_host(doubles_of(left), doubles_of(right), identity,
                                            {1, 1, 1, 70, 9, 20, 9}, false, 1)),
            1e-6);
}

}  // namespace
}  // namespace knap::test
