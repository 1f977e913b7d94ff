#include <knap/matmul.hpp>

#include "algorithms/algorithms.hpp"
#include "support/matrices.hpp"

namespace knap::test {
namespace {

template <class T>
double attention_error(const Device& dev, AttentionSizes n, AttentionOptions options = {}) {
  // The queries are stored as (batch, length, heads, width), as a model's are.
  const auto q = random_array<T, 4>(dev, {n.batch, n.queries, n.heads, n.width}, 1, false)
                     .permuted(0, 2, 1, 3);
  const auto k = random_array<T, 4>(dev, {n.batch, n.key_heads, n.keys, n.width}, 2, false);
  const auto v = random_array<T, 4>(dev, {n.batch, n.key_heads, n.keys, n.value_width}, 3, false);
  const double scale =
      options.scale.value_or(1 / std::sqrt(static_cast<double>(std::max<int64_t>(n.width, 1))));
  return largest_error(
      doubles_of(evaluate(attention(q, k, v, options))),
      attention_on_host(doubles_of(q), doubles_of(k), doubles_of(v), n, options.causal, scale));
}

TEST_P(Conformance, AttentionIsCloseToDouble) {
  EXPECT_LT(attention_error<float16>(dev, {2, 4, 2, 70, 100, 32, 32}, {.causal = true, .scale = 2}),
            2e-3);
  EXPECT_LT(attention_error<float16>(dev, {1, 2, 2, 100, 70, 32, 32}, {.causal = true}), 2e-3);
  EXPECT_LT(attention_error<bfloat16>(dev, {1, 3, 1, 33, 90, 21, 45}, {.scale = -1}), 1e-2);
  EXPECT_LT(attention_error<float>(dev, {1, 2, 2, 40, 75, 16, 16}, {.scale = 20}), 2e-5);
  if (dev.target().has_double) {
    EXPECT_LT(attention_error<double>(dev, {1, 1, 1, 20, 40, 16, 16}, {.causal = true}), 1e-13);
  }
}

TEST_P(Conformance, AttentionTakesOneQueryOrNoKeys) {
  EXPECT_LT(attention_error<float16>(dev, {1, 4, 1, 1, 2100, 32, 32}, {.causal = true, .scale = 3}),
            2e-3);
  EXPECT_EQ(attention_error<float16>(dev, {1, 2, 2, 5, 0, 32, 32}), 0);
  EXPECT_EQ(attention_error<float16>(dev, {0, 2, 2, 5, 5, 32, 32}), 0);
  EXPECT_LT(attention_error<float16>(dev, {1, 1, 1, 3, 9, 0, 16}), 1e-3);
}

TEST_P(Conformance, AttentionOfRealWidthsIsClose) {
  if (!is_fast()) GTEST_SKIP() << "too slow on this device";
  for (const int64_t width : {64, 128, 256}) {
    EXPECT_LT(attention_error<bfloat16>(dev, {1, 2, 1, 400, 530, width, width},
                                        {.causal = true, .scale = 0.5}),
              1e-2);
    EXPECT_LT(attention_error<float>(dev, {1, 1, 1, 130, 200, width, width}), 2e-5);
  }
  EXPECT_LT(attention_error<float16>(dev, {1, 2, 2, 300, 300, 80, 80}), 2e-3);
}

}  // namespace
}  // namespace knap::test
