#include <knap/axes.hpp>
#include <knap/matmul.hpp>

#include "algorithms/algorithms.hpp"
#include "support/matrices.hpp"

namespace knap::test {
namespace {

/// Bit 0 of `layout` stores A column by column, bit 1 B, and bit 2 the result.
template <class T>
void expect_exact_product(const Device& dev, int64_t rows, int64_t cols, int64_t depth,
                          int layout = 0, MatmulOptions options = {}) {
  const auto matrix = [&]<class U>(U, int64_t down, int64_t across, int bit) -> Span<U, 2> {
    if ((layout >> bit & 1) == 0) return random_array<U, 2>(dev, {down, across}, bit);
    return random_array<U, 2>(dev, {across, down}, bit).transposed();
  };
  const auto a = matrix(T{}, rows, depth, 0), b = matrix(T{}, depth, cols, 1);
  const auto c = matrix(detail::ProductOf<T>{}, rows, cols, 2);
  copy(matmul(a, b, options), c);
  std::vector<double> got = doubles_of(c);
  for (double& each : got) each += 0.0;  // which zero a sum of zeros is depends on its order
  EXPECT_TRUE(same(got, product_on_host(doubles_of(a), doubles_of(b), 1, rows, cols, depth)))
      << rows << " x " << cols << " x " << depth << " of " << sizeof(T) << " bytes in layout "
      << layout;
}

TEST_P(Conformance, MatmulIsExactAtAwkwardShapes) {
  for (const auto& [rows, cols, depth] : std::vector<std::array<int64_t, 3>>{{0, 5, 7},
                                                                             {5, 0, 7},
                                                                             {17, 19, 0},
                                                                             {1, 1, 1},
                                                                             {1, 70, 101},
                                                                             {70, 1, 101},
                                                                             {100, 3, 3},
                                                                             {9, 40, 20},
                                                                             {5, 7, 1000},
                                                                             {3, 104, 72},
                                                                             {104, 3, 72},
                                                                             {67, 71, 45},
                                                                             {200, 152, 72},
                                                                             {24, 16, 2000}})
    expect_exact_product<float16>(dev, rows, cols, depth);
}

TEST_P(Conformance, MatmulTakesEachTransposition) {
  for (const int layout : {0, 1, 2, 3, 6})
    expect_exact_product<bfloat16>(dev, 136, 104, 88, layout);
  expect_exact_product<float>(dev, 1, 300, 200, 2);
}

TEST_P(Conformance, MatmulTakesEachType) {
  for (const int layout : {1, 2}) {
    expect_exact_product<float>(dev, 84, 100, 68, layout);
    expect_exact_product<float>(dev, 84, 100, 68, layout, {.tf32 = true});
    expect_exact_product<int8_t>(dev, 80, 112, 144, layout);
    if (dev.target().has_double) expect_exact_product<double>(dev, 70, 66, 50, layout);
  }
  expect_exact_product<uint8_t>(dev, 33, 35, 37);
  expect_exact_product<int64_t>(dev, 33, 35, 37);
}

// These sizes reach the largest tiles, the persistent groups and the padded copies.
TEST_P(Conformance, MatmulOfLargeMatricesIsExact) {
  if (!is_fast()) GTEST_SKIP() << "too slow on this device";
  const auto expect_exact = [&]<class T>(T, int64_t rows, int64_t cols, int64_t depth,
                                         MatmulOptions options = {}) {
    const auto a = random_array<T, 2>(dev, {rows, depth}, 1),
               b = random_array<T, 2>(dev, {depth, cols}, 2);
    const auto c = evaluate(matmul(a, b, options));
    // Freivalds's check: a wrong element changes the product with a vector that has no zeros.
    const auto x = tabulate<double>(cols, [](int i) { return i * 7919 % 1009 + 1; });
    EXPECT_TRUE(
        same(product_on_host(doubles_of(c), x, 1, rows, 1, cols),
             product_on_host(doubles_of(a), product_on_host(doubles_of(b), x, 1, depth, 1, cols), 1,
                             rows, 1, depth)))
        << rows << " x " << cols << " x " << depth << " of " << sizeof(T) << " bytes";
  };
  const int64_t side = execution_of(dev.target()) == Execution::gpu ? 3000 : 800;
  expect_exact(bfloat16{}, side, side + 8, 520);
  expect_exact(float16{}, side + 1, side - 1, 301);
  expect_exact(float{}, side, side, 260);
  expect_exact(float{}, side, side, 260, {.tf32 = true});
  expect_exact(int8_t{}, side, side, 600);
  expect_exact(bfloat16{}, 200, 300, 9000);
  expect_exact(bfloat16{}, 20, side, 1000);
  if (dev.target().has_double) expect_exact(double{}, side / 2, side / 2, 130);
}

TEST_P(Conformance, MatmulBroadcastsBatchesAndTakesVectors) {
  const auto a = random_array<float16, 4>(dev, {2, 3, 40, 48}, 1),
             b = random_array<float16, 4>(dev, {2, 3, 48, 24}, 2);
  const auto on_host = [](const auto& left, const auto& right, int64_t batch, int64_t rows = 40,
                          int64_t cols = 24) {
    return product_on_host(doubles_of(left), doubles_of(right), batch, rows, cols, 48);
  };
  const auto error = [](const auto& product, const std::vector<double>& wanted) {
    return largest_error(doubles_of(evaluate(product)), wanted);
  };
  EXPECT_EQ(error(matmul(a, b), on_host(a, b, 6)), 0);
  EXPECT_EQ(error(matmul(a, b.row(1)), on_host(a, b.row(1), 6)), 0);
  EXPECT_EQ(error(matmul(a, b.row(0).row(2)), on_host(a, b.row(0).row(2), 6)), 0);
  EXPECT_EQ(error(matmul(a.row(1).row(1), b), on_host(a.row(1).row(1), b, 6)), 0);
  const auto swapped = b.reshape(3, 2, 48, 24).permuted(1, 0, 2, 3);
  EXPECT_EQ(error(matmul(a, swapped), on_host(a, swapped, 6)), 0);

  const auto x = a.row(0).row(0).row(5);
  static_assert(std::same_as<decltype(matmul(a, x)), Lazy<float, 3>>);
  EXPECT_EQ(error(matmul(a, x), on_host(a, x, 6, 40, 1)), 0);
  EXPECT_EQ(error(matmul(x, b), on_host(x, b, 6, 1, 24)), 0);
  EXPECT_EQ(error(matmul(x, x), on_host(x, x, 1, 1, 1)), 0);
}

TEST_P(Conformance, MatmulFusesItsFactorsAndItsEpilogue) {
  // The second has its depth split, and the third is a single row.
  for (const auto& [rows, cols, depth] :
       std::vector<std::array<int64_t, 3>>{{130, 96, 40}, {20, 24, 1100}, {1, 50, 70}}) {
    const auto a = random_array<float16, 2>(dev, {rows, depth}, 1);
    const auto weights = random_array<int8_t, 2>(dev, {depth, cols}, 2);
    const auto bias = random_array<float, 1>(dev, {cols}, 3);
    const auto c = random_array<float, 2>(dev, {rows, cols}, 4);
    std::vector<double> wanted =
        product_on_host(doubles_of(a), doubles_of(weights), 1, rows, cols, depth);
    const std::vector<double> added = doubles_of(bias), before = doubles_of(c);
    for (size_t i = 0; i < wanted.size(); ++i)
      wanted[i] = before[i] + std::max(2 * wanted[i] + added[i % cols], 0.0);
    c += max(matmul(a, cast<float16>(weights * 2)) + bias, 0.0F);
    EXPECT_EQ(largest_error(doubles_of(c), wanted), 0) << rows;
  }
}

TEST_P(Conformance, MatmulIsALazyArrayLikeAnyOther) {
  constexpr int n = 40;
  const auto a = random_array<float, 2>(dev, {n, n}, 1);
  const std::vector<double> m = doubles_of(a), square = product_on_host(m, m, 1, n, n, n);
  const auto product = matmul(a, a);
  EXPECT_EQ(sum(product), std::reduce(square.begin(), square.end()));
  EXPECT_EQ(largest_error(doubles_of(evaluate(matmul(-product, -a))),
                          product_on_host(square, m, 1, n, n, n)),
            0);
  const auto symmetric =
      tabulate<double>(n * n, [&](int i) { return square[i] + square[i % n * n + i / n]; });
  EXPECT_EQ(largest_error(doubles_of(evaluate(product + product.permuted(1, 0))), symmetric), 0);
  const auto flat = dev.alloc<float>(n * n);
  copy(product, flat);
  EXPECT_EQ(largest_error(doubles_of(flat), square), 0);
  copy(product, a);
  EXPECT_EQ(largest_error(doubles_of(a), square), 0);
}

TEST_P(Conformance, MatmulOfRandomNumbersIsAsAccurateAsItsSums) {
  constexpr int rows = 70, cols = 72, depth = 520;
  const auto error_of_type = [&]<class T>(T, MatmulOptions options = {}) {
    const auto a = random_array<T, 2>(dev, {rows, depth}, 1, false),
               b = random_array<T, 2>(dev, {depth, cols}, 2, false);
    return largest_error(doubles_of(evaluate(matmul(a, b, options))),
                         product_on_host(doubles_of(a), doubles_of(b), 1, rows, cols, depth));
  };
  // TF32 would be off by about 0.02.
  EXPECT_LT(error_of_type(float{}), 1e-4);
  EXPECT_LT(error_of_type(float16{}), 1e-4);
  EXPECT_LT(error_of_type(float{}, {.tf32 = true}), 0.05);
  if (dev.target().has_double) {
    EXPECT_LT(error_of_type(double{}), 1e-12);
  }
}

TEST_P(Conformance, ReproducibleMatmulAndAttentionGiveTheSameBitsEverywhere) {
  if (features_of(dev.target()).f32 != Exactness::full)
    GTEST_SKIP() << "the device's floats are not exact";
  const auto results = [](const Device& on) {
    const auto a = random_array<float, 2>(on, {40, 700}, 1, false),
               b = random_array<float, 2>(on, {700, 36}, 2, false);
    const auto q = random_array<bfloat16, 4>(on, {1, 1, 70, 32}, 3, false);
    std::vector<double> all = doubles_of(evaluate(matmul(a, b), Math::reproducible));
    for (const auto& more :
         {doubles_of(evaluate(matmul(a.row(0), b), Math::reproducible)),
          doubles_of(evaluate(attention(q, q, q, {.causal = true}), Math::reproducible))})
      all.insert(all.end(), more.begin(), more.end());
    return all;
  };
  static const std::vector<double> wanted = results(Device::open("check:2"));
  EXPECT_TRUE(same(results(dev), wanted));
}

}  // namespace
}  // namespace knap::test
